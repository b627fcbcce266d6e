#include "app/shell/storage/saved_view.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/views/registry.hpp"
#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/relative_path.hpp"
#include "engine/image/codecs/idx_pictures.hpp"
#include "engine/io/text_file.hpp"
#include "engine/model/card/card.hpp"

namespace convscope::app {
namespace {

using Json = nlohmann::ordered_json;
using Names = std::span<const std::string_view>;

// Each format only adds fields, so older views stay valid.
constexpr int kViewFormat = 4;
constexpr std::string_view kSamplePrefix = "sample:";
constexpr int kLargestNumber = 1 << 30;
constexpr std::size_t kMostStrokePoints = 100'000;

/// Has a Reader or a Writer go through the fields that are plain values.
template <class Archive, class Saved>
void visit_fields(Archive& archive, Saved& view) {
    archive.value("title", view.title);
    archive.value("text", view.text);
    archive.value("partial", view.is_partial);
    archive.path("weights", view.model_settings.weights);
    archive.path("input", view.input);
    archive.path("pinned", view.edits.pinned);
    archive.value("layer", view.layer);
    archive.value("channel", view.channel);
    archive.value("position", view.position);
    archive.word("view", view.settings.view, view_ids());
    archive.choice("sort", view.settings.order, kSortNames);
    archive.choice("range", view.settings.range, kRangeNames);
    archive.choice("palette", view.settings.palette, kPaletteNames);
    archive.choice("graph", view.settings.graph_detail, kDetailNames);
    archive.value("overlay", view.settings.overlay_on_input);
    archive.value("magnification", view.camera.zoom);
    archive.value("centre_x", view.camera.centre.x);
    archive.value("centre_y", view.camera.centre.y);
    archive.value("class", view.class_index);
    archive.value("live_deconv", view.settings.live_deconv);
    for (const ViewType& type : view_types()) {
        for (const SavedField& field : type.fields) archive.field(field, view.fields);
    }
    for (std::size_t i = 0; i < kDistortionNames.size(); ++i)
        archive.value(std::string(kDistortionNames[i]), view.edits.distortion.amounts[i]);
}

struct Writer {
    Path folder;
    Json json = Json::object();

    std::string name_of(const Path& file) const {
        const Path among_samples = relative_path(file, assets_folder() / "samples");
        if (*among_samples.begin() != "..")
            return std::string(kSamplePrefix) + among_samples.string();
        const Path way = relative_path(file, folder);
        return *way.begin() == ".." ? way : "." / way;
    }
    template <class Value>
    void value(const std::string& key, const Value& given) {
        json[key] = given;
    }
    template <class Value>
    void value(const std::string& key, const std::optional<Value>& given) {
        if (given) json[key] = *given;
    }
    void path(const std::string& key, const std::optional<Path>& file) {
        if (file) json[key] = name_of(*file);
    }
    template <class Enum>
    void choice(const std::string& key, Enum given, Names names) {
        json[key] = names[static_cast<int>(given)];
    }
    void word(const std::string& key, const std::string& given, Names /*names*/) {
        json[key] = given;
    }
    void value(const std::string& key, const Path& file) { json[key] = name_of(file); }
    void value(const std::string& key, const std::vector<Path>& files) {
        for (const Path& file : files) json[key].push_back(name_of(file));
    }
    void field(const SavedField& which, const SavedFields& fields) {
        const auto found = fields.values.find(which.key);
        if (found != fields.values.end())
            std::visit([&](const auto& given) { this->value(which.key, given); }, found->second);
    }
};

/// A misspelt field would otherwise leave its setting to a default.
void refuse_others(const Json& object, const std::set<std::string>& known, std::string_view what) {
    if (!object.is_object()) throw InputError(fmt::format("{} is not a JSON object", what));
    for (const auto& [key, value] : object.items()) {
        if (!known.contains(key))
            throw InputError(fmt::format("{} has the unknown field \"{}\"", what, key));
    }
}

struct Reader {
    Path folder;
    const Json& json;
    std::set<std::string> known;

    bool has(const std::string& key) {
        known.insert(key);
        return json.contains(key);
    }
    Path file_of(const std::string& name) const {
        if (name.starts_with(kSamplePrefix))
            return assets_folder() / "samples" / name.substr(kSamplePrefix.size());
        return (folder / name).lexically_normal();
    }
    template <class Value>
    static Value checked(const Json& field) {
        if (field.is_number() && std::abs(field.get<double>()) > kLargestNumber)
            throw InputError(field.dump() + " is too large");
        return field.get<Value>();
    }
    template <class Value>
    void value(const std::string& key, Value& wanted) {
        if (has(key)) wanted = checked<Value>(json[key]);
    }
    template <class Value>
    void value(const std::string& key, std::optional<Value>& wanted) {
        if (has(key)) wanted = checked<Value>(json[key]);
    }
    void path(const std::string& key, std::optional<Path>& file) {
        if (has(key)) file = file_of(json[key].get<std::string>());
    }
    template <class Enum>
    void choice(const std::string& key, Enum& wanted, Names names) {
        if (!has(key)) return;
        const auto found = std::ranges::find(names, json[key].get<std::string>());
        if (found == names.end())
            throw InputError(fmt::format("{} is {}, and not one of {}", key, json[key].dump(),
                                         fmt::join(names, ", ")));
        wanted = static_cast<Enum>(found - names.begin());
    }
    void word(const std::string& key, std::string& wanted, Names names) {
        int index = -1;
        choice(key, index, names);
        if (index >= 0) wanted = names[index];
    }
    void field(const SavedField& which, SavedFields& fields) {
        using Type = SavedField::Type;
        if (!has(which.key)) return;
        const Json& given = json[which.key];
        SavedFields::Value& wanted = fields.values[which.key];
        switch (which.type) {
            case Type::Flag: wanted = checked<bool>(given); break;
            case Type::Number: wanted = checked<int>(given); break;
            case Type::Real: wanted = checked<double>(given); break;
            case Type::Choice: word(which.key, wanted.emplace<std::string>(), which.choices); break;
            case Type::Names: wanted = given.get<std::vector<std::string>>(); break;
            case Type::Model:
                wanted = given.get<std::string>();
                if (is_model_path(given.get<std::string>()))
                    wanted = file_of(given.get<std::string>());
                break;
            case Type::File: wanted = file_of(given.get<std::string>()); break;
            case Type::Files:
                auto& files = wanted.emplace<std::vector<Path>>();
                for (const Json& name : given) files.push_back(file_of(name.get<std::string>()));
        }
    }
    Json list(const std::string& key) { return has(key) ? json[key] : Json::array(); }
};

std::vector<Stroke> strokes_in(const Json& list) {
    std::vector<Stroke> strokes;
    std::size_t points = 0;
    for (const Json& stroke : list) {
        refuse_others(stroke, {"erases", "points"}, "a stroke");
        Stroke& read = strokes.emplace_back(stroke.value("erases", false));
        for (const Json& point : stroke.at("points"))
            read.points.push_back(
                {Reader::checked<int>(point.at(0)), Reader::checked<int>(point.at(1))});
        points += read.points.size();
    }
    if (points > kMostStrokePoints)
        throw InputError(
            fmt::format("the drawing is past the limit of {} points", kMostStrokePoints));
    return strokes;
}

std::vector<NamedWeight> weights_in(const Json& filters) {
    std::vector<NamedWeight> weights;
    for (const Json& filter : filters) {
        refuse_others(filter, {"layer", "channel", "bias", "weights"}, "an edited filter");
        const auto add = [&](int index, const Json& value) {
            if (!std::isfinite(value.get<float>()))
                throw InputError(value.dump() + " is too large");
            weights.push_back({filter.at("layer").get<std::string>(),
                               Reader::checked<int>(filter.at("channel")), index,
                               value.get<float>()});
        };
        if (filter.contains("bias")) add(WeightId::kBias, filter["bias"]);
        for (const Json& pair : filter.value("weights", Json::array())) {
            const int index = Reader::checked<int>(pair.at(0));
            if (index < 0) throw InputError(fmt::format("no weight has the index {}", index));
            add(index, pair.at(1));
        }
    }
    return weights;
}

/// Those of one filter lie together.
Json filters_of(std::span<const NamedWeight> weights) {
    Json filters = Json::array();
    for (const NamedWeight& weight : weights) {
        if (filters.empty() || filters.back()["layer"] != weight.layer ||
            filters.back()["channel"] != weight.channel)
            filters.push_back({{"layer", weight.layer}, {"channel", weight.channel}});
        if (weight.index == WeightId::kBias) {
            filters.back()["bias"] = weight.value;
        } else {
            filters.back()["weights"].push_back({weight.index, weight.value});
        }
    }
    return filters;
}

SavedView view_from(Reader reader) {
    const Json& json = reader.json;
    SavedView view;
    reader.value("model", view.model);
    if (is_model_path(view.model)) view.model = reader.file_of(view.model);
    if (reader.has("card")) view.model_settings = parse_card(json["card"].dump(), reader.folder);
    visit_fields(reader, view);
    if (reader.has("model_task"))
        reader.choice("model_task", view.model_settings.task.emplace(), kTaskNames);
    if (reader.has("drawing")) {
        view.drawing = strokes_in(json["drawing"]);
        view.input.reset();
    }
    if (reader.has("cover")) {
        const auto number = [&](int i) {
            return std::clamp(Reader::checked<int>(json["cover"].at(i)), -65536, 65536);
        };
        view.edits.cover = {number(0), number(1), number(2)};
    }
    for (const Json& change : reader.list("changes")) {
        refuse_others(change, {"layer", "channel", "factor"}, "a change");
        view.ablations.push_back({change.at("layer").get<std::string>(),
                                  Reader::checked<int>(change.at("channel")),
                                  Reader::checked<float>(change.at("factor"))});
    }
    view.weights = weights_in(reader.list("edited_weights"));

    refuse_others(json, reader.known, "a view");
    if (view.model.empty()) throw InputError("a view names no model");
    return view;
}

std::vector<SavedView> parse_views(std::string_view text, const Path& folder) try {
    const Json json = parse_json(text);
    if (!json.contains("views")) throw InputError("this is not a view that convscope saved");
    if (!json.at("format").is_number_integer() || json["format"] < 1 ||
        json["format"] > kViewFormat)
        throw InputError(fmt::format("it has format {}, and this convscope reads up to {}",
                                     json["format"].dump(), kViewFormat));
    refuse_others(json, {"format", "views"}, "the file");
    std::vector<SavedView> views;
    for (const Json& view : json["views"]) views.push_back(view_from({folder, view}));
    if (views.empty()) throw InputError("it holds no view");
    return views;
} catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the view is damaged: {}", error.what()));
}

std::string text_of(const SavedView& view, const Path& folder) {
    Writer writer{folder};
    Json& json = writer.json;
    json["model"] = is_model_path(view.model) ? writer.name_of(view.model) : view.model;
    visit_fields(writer, view);
    ModelSettings card = view.model_settings;
    if (const std::optional<Task> task = std::exchange(card.task, std::nullopt))
        writer.choice("model_task", *task, kTaskNames);
    if (card != ModelSettings{.weights = card.weights})
        json["card"] = Json::parse(card_text(card, writer.folder));
    if (const auto& cover = view.edits.cover)
        json["cover"] = {cover->top, cover->left, cover->side};
    for (const NamedAblation& change : view.ablations)
        json["changes"].push_back(
            {{"layer", change.layer}, {"channel", change.channel}, {"factor", change.factor}});
    if (!view.weights.empty()) json["edited_weights"] = filters_of(view.weights);
    if (view.drawing) {
        json["drawing"] = Json::array();
        for (const Stroke& stroke : *view.drawing)
            json["drawing"].push_back({{"erases", stroke.erases}, {"points", stroke.points}});
    }
    // A field to a line, so that a teacher can edit the file, however long the drawing is.
    std::vector<std::string> lines;
    for (const auto& [key, value] : json.items())
        lines.push_back(fmt::format("  \"{}\": {}", key,
                                    value.dump(-1, ' ', false, Json::error_handler_t::replace)));
    return fmt::format("{{\n{}\n}}", fmt::join(lines, ",\n"));
}

Path folder_of(const Path& file) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(file).parent_path(),
                                             ignored);
}

}  // namespace

Path lesson_file_in(const Path& folder) {
    return (folder / "lesson").concat(kViewExtension);
}

bool is_lesson_folder(const Path& path) {
    std::error_code ignored;
    return std::filesystem::exists(lesson_file_in(path), ignored);
}

bool holds_views(const Path& path) {
    return extension_of(path) == kViewExtension || is_lesson_folder(path);
}

std::vector<SavedView> read_views(const Path& path) {
    const Path file = is_folder(path) ? lesson_file_in(path) : path;
    return naming_file(file,
                       [&] { return parse_views(as_utf8(read_file(file)), folder_of(file)); });
}

void require_pictures(const SavedView& view) {
    for (const std::optional<Path>& picture : {view.input, view.edits.pinned}) {
        if (picture) require_readable(file_holding(*picture));
    }
}

void write_views(const Path& file, std::span<const SavedView> views) {
    std::vector<std::string> texts;
    for (const SavedView& view : views) texts.push_back(text_of(view, folder_of(file)));
    write_file(file, fmt::format("{{\"format\": {}, \"views\": [{}]}}\n", kViewFormat,
                                 fmt::join(texts, ", ")));
}

}  // namespace convscope::app
