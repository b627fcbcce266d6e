#include "engine/model/labels.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/io/text_file.hpp"
#include "engine/model/card.hpp"

namespace convscope {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kWordNetIdLength = 9;

void add_json_label(const Json& entry, Labels& labels) {
    // Keras's index gives each class as [id, name].
    if (entry.is_array() && entry.size() == 2) labels.ids.push_back(entry[0].get<std::string>());
    const Json& name = entry.is_array() && !entry.empty() ? entry.back() : entry;
    labels.names.push_back(name.is_number() ? name.dump() : name.get<std::string>());
}

/// An object from numbers to names, or from names to numbers as torchvision's class_to_idx is.
Json in_order(const Json& object) {
    std::map<std::int64_t, Json> by_number;
    for (const auto& [key, value] : object.items()) {
        if (value.is_number_integer()) {
            by_number[value.get<std::int64_t>()] = key;
        } else {
            by_number[parse_integer(key).value_or(-1)] = value;
        }
    }
    Json list = Json::array();
    for (const auto& [number, entry] : by_number) {
        if (std::cmp_not_equal(number, list.size())) {
            throw InputError(fmt::format("the classes must be numbered from 0, and there is no {}",
                                         list.size()));
        }
        list.push_back(entry);
    }
    return list;
}

Labels from_json(Json json) {
    for (const char* key : {"id2label", "labels", "label_names"}) {
        if (json.is_object() && json.contains(key) && json[key].is_structured())
            json = Json(json[key]);
    }
    Labels labels;
    for (const Json& entry : json.is_object() ? in_order(json) : json)
        add_json_label(entry, labels);
    return labels;
}

/// The name in "7: 'hen'," or "7 hen", if the line has that number.
std::optional<std::string_view> after_number(std::string_view line, std::size_t number) {
    if (line.starts_with('{')) line = trimmed(line.substr(1));
    const std::size_t end = line.find_first_of(" \t:,;");
    if (end == std::string_view::npos ||
        parse_integer(line.substr(0, end)) != static_cast<std::int64_t>(number)) {
        return std::nullopt;
    }
    line = trimmed(line.substr(end + 1));
    // A Python dictionary, as the best-known list of ImageNet's classes is written.
    if (line.size() > 3 && (line[0] == '\'' || line[0] == '"') &&
        line[line.size() - 2] == line[0]) {
        return line.substr(1, line.size() - 3);
    }
    return line;
}

void drop_numbers(std::vector<Line>& lines) {
    for (const std::size_t first : {0, 1}) {
        std::vector<Line> names;
        for (const Line& line : lines) {
            if (const auto name = after_number(line.text, first + names.size()))
                names.push_back({line.number, *name});
        }
        if (names.size() == lines.size()) lines = names;
    }
}

bool starts_with_wordnet_id(const Line& line) {
    return line.text.size() > kWordNetIdLength + 1 && line.text[0] == 'n' &&
           parse_integer(line.text.substr(1, kWordNetIdLength - 1)) &&
           line.text[kWordNetIdLength] <= ',';
}

Labels from_lines(std::vector<Line> lines) {
    drop_numbers(lines);
    const bool has_ids = std::ranges::all_of(lines, starts_with_wordnet_id);
    Labels labels;
    for (const auto& [number, text] : lines) {
        if (has_ids) labels.ids.emplace_back(text.substr(0, kWordNetIdLength));
        labels.names.push_back(unquoted(text.substr(has_ids ? kWordNetIdLength + 1 : 0)));
    }
    return labels;
}

}  // namespace

Labels parse_labels(std::string_view bytes) try {
    const std::string text = as_utf8(bytes);
    std::vector<Line> lines = lines_of(text);
    if (lines.empty()) throw InputError("there are no labels in this file");
    const std::string_view first = lines[0].text;
    const bool is_json = (first.starts_with('{') && !after_number(first, 0)) || first == "[" ||
                         (first.starts_with('[') && lines.back().text.ends_with(']') &&
                          first.find('"') != std::string_view::npos);
    return is_json ? from_json(parse_json(text)) : from_lines(std::move(lines));
} catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the labels are damaged: {}", error.what()));
}

Labels read_labels(const Path& file) {
    if (file == kImageNetLabels) {
        static const Labels imagenet =
            parse_card(OnnxFile(model_file("zfnet")).metadata()["convscope"], {}).labels.value();
        return imagenet;
    }
    return naming_file(file, [&] { return parse_labels(read_file(file)); });
}

std::optional<Path> find_labels_beside(const Path& model, int count) try {
    const std::string stem = ascii_lowercase(model.stem().native());
    const std::vector<Path> files =
        list_folder(model.has_parent_path() ? model.parent_path() : ".");
    for (const std::string& name : std::vector<std::string>{stem + ".labels", stem + "_labels",
                                                            stem, "labels", "classes", "synset"}) {
        for (const Path& file : files) {
            const std::string lower = ascii_lowercase(file.filename().native());
            if (lower != name + ".txt" && lower != name + ".json") continue;
            try {
                if (std::ssize(read_labels(file).names) == count) return file;
            } catch (const InputError&) {
                continue;  // Nobody said that this file holds labels.
            }
        }
    }
    return std::nullopt;
} catch (const FileError&) {
    return std::nullopt;  // A model can be readable in a folder that cannot be listed.
}

}  // namespace convscope
