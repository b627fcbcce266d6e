#include "engine/model/card/labels.hpp"

#include <algorithm>
#include <array>
#include <regex>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/io/python_literal.hpp"
#include "engine/io/table.hpp"
#include "engine/model/card/card.hpp"
#include "engine/model/card/label_lines.hpp"

namespace convscope {
namespace {

using Json = nlohmann::json;

std::string name_in(const Json& value) {
    return value.is_number() ? value.dump() : value.get<std::string>();
}

/// Keras's index gives each class as [id, name], and COCO as {"id": 1, "name": "person"}.
NumberedName entry_in(const Json& value, std::int64_t number) {
    if (value.is_object()) return {value.value("id", number), name_in(value.at("name"))};
    if (!value.is_array() || value.empty()) return {number, name_in(value)};
    if (value.size() != 2) return {number, name_in(value.back())};
    if (value[0].is_number_integer()) return {value[0].get<std::int64_t>(), name_in(value[1])};
    return {number, name_in(value[1]), name_in(value[0])};
}

// NOLINTNEXTLINE(misc-no-recursion): parse_json limits the depth.
Labels from_json(const Json& json) {
    for (const char* key : {"id2label", "labels", "label_names", "names", "classes"}) {
        if (json.is_object() && json.contains(key) && json[key].is_structured())
            return from_json(json[key]);
    }
    std::vector<NumberedName> entries;
    for (const auto& [key, value] : json.items()) {
        // From names to numbers, as torchvision's class_to_idx is.
        if (json.is_object() && value.is_number_integer()) {
            entries.push_back({value.get<std::int64_t>(), key});
        } else if (const auto number = parse_whole_number(key)) {
            entries.push_back(entry_in(value, *number));
        } else {
            throw InputError(fmt::format("'{}' is not the number of a class", key));
        }
    }
    return in_order(std::move(entries));
}

/// Where a list or a dictionary starts, perhaps after a title, comments or `names =`.
std::optional<std::string_view> literal_in(std::string_view text) {
    static const std::regex opening(
        R"(^(\w+ *[=:] *)?((?:[\[({]\s*)+(?:["'#/]|\d+\s*[:,]))|^(\w+ *[=:] *)?(\[\s*\]|\{\s*\}))");
    constexpr std::size_t kEnough = 200;
    int titles = 0;
    for (const Line& line : lines_of(text)) {
        if (line.text.starts_with('#') || line.text.starts_with("//")) continue;
        const std::string_view rest = text.substr(line.text.data() - text.data());
        const std::string start(rest.substr(0, kEnough));
        // Brackets on lines of their own are also how a list of characters starts.
        const char last = rest[rest.find_last_not_of(" \t\r\n;")];
        const bool is_closed = last == ']' || last == '}' || last == ')';
        if (std::smatch found; std::regex_search(start, found, opening) &&
                               (is_closed || text.find("\",") != std::string_view::npos)) {
            const std::size_t first = found.position(found[2].matched ? 2 : 4);
            return rest.substr(first, rest.find_last_not_of(" \t\r\n;") + 1 - first);
        }
        if (++titles > 1) break;
    }
    return std::nullopt;
}

}  // namespace

Labels parse_labels(std::string_view bytes, int classes) try {
    const std::string text = as_utf8(bytes);
    const std::optional<std::string_view> literal = literal_in(text);
    Labels labels = literal ? from_json(parse_json<Json>(python_literal_as_json(*literal)))
                            : labels_in_lines(text, classes);
    if (!literal && labels.names.empty()) throw InputError("there are no labels in this file");
    return labels;
} catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the labels are damaged: {}", error.what()));
}

Labels read_labels(const Path& file, int classes) {
    if (file == kImageNetLabels) {
        static const Labels imagenet =
            parse_card(OnnxFile(model_file("zfnet")).metadata()["convscope"], {}).labels.value();
        return imagenet;
    }
    return naming_file(file, [&] { return parse_labels(read_file(file), classes); });
}

}  // namespace convscope
