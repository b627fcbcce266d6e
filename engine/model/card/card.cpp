#include "engine/model/card/card.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "engine/base/errors.hpp"
#include "engine/base/relative_path.hpp"
#include "engine/io/text_file.hpp"

namespace convscope {
namespace {

using OrderedJson = nlohmann::ordered_json;

// Each version of the format only adds fields and values, so older cards stay valid.
constexpr int kCardFormat = 4;

/// Hands out an object's fields, and notices those that nobody asked for.
class Fields {
public:
    explicit Fields(OrderedJson object) : rest_(std::move(object)) {
        if (!rest_.is_object())
            throw InputError("the model's card is damaged: an object is expected");
    }

    template <class Value = OrderedJson>
    std::optional<Value> take(const std::string& key) {
        if (!rest_.contains(key)) return std::nullopt;
        std::optional<Value> value(std::in_place, rest_[key].get<Value>());
        rest_.erase(key);
        return value;
    }

    template <class Enum>
    std::optional<Enum> choice(const std::string& key, std::span<const std::string_view> names) {
        const auto word = take<std::string>(key);
        if (!word) return std::nullopt;
        const auto found = std::ranges::find(names, *word);
        if (found != names.end()) return static_cast<Enum>(found - names.begin());
        throw InputError(
            fmt::format("the model's card has the unknown setting \"{}\"; {} is one of {}", *word,
                        key, fmt::join(names, ", ")));
    }

    std::optional<std::vector<float>> numbers(const std::string& key) {
        const auto given = take(key);
        if (!given) return std::nullopt;
        return given->is_array() ? given->get<std::vector<float>>()
                                 : std::vector{given->get<float>()};
    }

    /// A field that `parse` reads as it does the flag's text.
    template <class Parse>
    auto parsed(const std::string& key, Parse parse, std::string_view example) {
        const auto given = take(key);
        if (!given) return decltype(parse(key)){};
        const auto value = parse(given->is_string() ? given->get<std::string>() : given->dump());
        if (value) return value;
        throw InputError(
            fmt::format("the model's card has a {} that is not like \"{}\"", key, example));
    }

    /// A misspelt field would otherwise leave its setting to a default.
    void refuse_the_rest() const {
        if (rest_.empty()) return;
        throw InputError(
            fmt::format("the model's card has the unknown field \"{}\"", rest_.begin().key()));
    }

private:
    OrderedJson rest_;
};

void read_preprocessing(Fields& fields, ModelSettings& settings) {
    settings.fit = fields.choice<Fit>("fit", kFitNames);
    settings.preset = fields.take<std::string>("preset");
    if (settings.preset) find_preset(*settings.preset);
    settings.order = fields.choice<ChannelOrder>("order", kOrderNames);
    settings.mean = fields.numbers("mean");
    settings.deviation = fields.numbers("deviation");
    settings.size = fields.parsed("size", parse_picture_size, "288x224");
    settings.resize = fields.parsed("resize", parse_picture_size, "256");
    settings.interpolation = fields.choice<Interpolation>("interpolation", kInterpolationNames);
    settings.rounding = fields.choice<CropRounding>("crop_rounding", kRoundingNames);
    settings.sample_range = fields.parsed("sample_range", parse_sample_range, "0,4095");
}

void read_label_fields(Fields& fields, const Path& folder, ModelSettings& settings) {
    using Names = std::vector<std::string>;
    const auto labels = fields.take("labels");
    const auto ids = fields.take<Names>("class_ids");
    const int first_number = fields.take<int>("first_class_number").value_or(0);
    if (first_number != 0 && first_number != 1)
        throw InputError("the model's card has a first_class_number that is neither 0 nor 1");
    settings.labels_are_stored = labels || ids;
    if (labels && labels->is_string()) {
        const auto name = labels->get<std::string>();
        settings.labels_file = name == kImageNetLabels ? Path(name) : folder / name;
    } else if (labels || ids) {
        settings.labels = {labels ? labels->get<Names>() : Names{}, ids.value_or(Names{}),
                           first_number};
    }
}

void read_task_fields(Fields& fields, const Path& folder, ModelSettings& settings) {
    using Files = std::map<std::string, std::string>;
    settings.task = fields.choice<Task>("task", kTaskNames);
    settings.head = fields.choice<Head>("head", kHeadNames);
    for (const auto& [name, file] : fields.take<Files>("inputs").value_or(Files{}))
        settings.inputs[name] = (folder / file).lexically_normal();
}

/// A float as the shortest decimal that reads back as it.
OrderedJson as_written(const std::vector<float>& numbers) {
    return OrderedJson::parse(fmt::format("[{}]", fmt::join(numbers, ",")));
}

OrderedJson preprocessing_of(const ModelSettings& settings) {
    OrderedJson json = OrderedJson::object();
    if (settings.fit) json["fit"] = kFitNames[static_cast<int>(*settings.fit)];
    for (const auto& [key, size] :
         {std::pair("size", settings.size), std::pair("resize", settings.resize)}) {
        if (size) json[key] = fmt::format("{}x{}", size->width, size->height);
    }
    if (settings.interpolation)
        json["interpolation"] = kInterpolationNames[static_cast<int>(*settings.interpolation)];
    if (settings.rounding)
        json["crop_rounding"] = kRoundingNames[static_cast<int>(*settings.rounding)];
    if (settings.sample_range) json["sample_range"] = format_sample_range(*settings.sample_range);
    if (settings.preset) json["preset"] = *settings.preset;
    if (settings.order) json["order"] = kOrderNames[static_cast<int>(*settings.order)];
    if (settings.mean) json["mean"] = as_written(*settings.mean);
    if (settings.deviation) json["deviation"] = as_written(*settings.deviation);
    return json;
}

}  // namespace

std::string card_text(const ModelSettings& settings, const Path& folder) {
    OrderedJson json{{"format", kCardFormat}, {"preprocessing", preprocessing_of(settings)}};
    if (settings.output) json["output"] = kOutputKindNames[static_cast<int>(*settings.output)];
    if (settings.task) json["task"] = kTaskNames[static_cast<int>(*settings.task)];
    if (settings.head) json["head"] = kHeadNames[static_cast<int>(*settings.head)];
    for (const auto& [name, file] : settings.inputs)
        json["inputs"][name] = relative_path(file, folder).string();
    for (const auto& [key, text] :
         {std::pair("output_name", settings.output_name), std::pair("title", settings.title),
          std::pair("training_data", settings.training_data),
          std::pair("accuracy", settings.accuracy), std::pair("licence", settings.licence)}) {
        if (text) json[key] = *text;
    }
    if (const std::optional<Path>& file = settings.labels_file) {
        json["labels"] = (*file == kImageNetLabels ? *file : relative_path(*file, folder)).string();
    } else if (settings.labels) {
        json["labels"] = settings.labels->names;
        if (!settings.labels->ids.empty()) json["class_ids"] = settings.labels->ids;
        if (settings.labels->first_number != 0)
            json["first_class_number"] = settings.labels->first_number;
    }
    return json.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + "\n";
}

ModelSettings parse_card(std::string_view text, const Path& folder) try {
    Fields fields(parse_json(text));
    const int format = fields.take<int>("format").value_or(kCardFormat);
    if (format < 1 || format > kCardFormat) {
        throw InputError(
            fmt::format("the model's card has format {}, and this convscope reads up to {}", format,
                        kCardFormat));
    }
    ModelSettings settings{.output_name = fields.take<std::string>("output_name"),
                           .output = fields.choice<OutputKind>("output", kOutputKindNames),
                           .title = fields.take<std::string>("title"),
                           .training_data = fields.take<std::string>("training_data"),
                           .accuracy = fields.take<std::string>("accuracy"),
                           .licence = fields.take<std::string>("licence")};
    // Format 1 passed over unknown fields, so a card of that time may use these names otherwise.
    if (format > 1) read_task_fields(fields, folder, settings);
    Fields preprocessing(fields.take("preprocessing").value_or(OrderedJson::object()));
    read_preprocessing(preprocessing, settings);
    read_label_fields(fields, folder, settings);
    if (format > 1) {
        preprocessing.refuse_the_rest();
        fields.refuse_the_rest();
    }
    return settings;
} catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the model's card is damaged: {}", error.what()));
}

Path card_file_of(const Path& model) {
    return Path(model).replace_extension(".convscope.json");
}

ModelSettings read_card(const Path& file) {
    return naming_file(file,
                       [&] { return parse_card(as_utf8(read_file(file)), file.parent_path()); });
}

ModelSettings read_card_beside(const Path& model) {
    const Path file = card_file_of(model);
    std::error_code ignored;
    return std::filesystem::exists(file, ignored) ? read_card(file) : ModelSettings{};
}

}  // namespace convscope
