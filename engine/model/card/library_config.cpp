#include "engine/model/card/library_config.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "engine/base/errors.hpp"
#include "engine/io/text_file.hpp"

namespace convscope {
namespace {

using Json = nlohmann::json;

Json json_in(const Path& file) {
    if (std::error_code ignored; !std::filesystem::exists(file, ignored)) return Json::object();
    Json json = parse_json<Json>(as_utf8(read_file(file)));
    for (auto field = json.begin(); field != json.end();)
        field = field->is_null() ? json.erase(field) : std::next(field);
    return json;
}

PictureSize size_of(double width, double height) {
    if (std::min(width, height) < 1 || std::max(width, height) > kLargestSide)
        throw InputError("no picture has this size");
    return {static_cast<int>(width), static_cast<int>(height)};
}

std::vector<float> scaled(const Json& numbers, double factor, double offset = 0) {
    std::vector<float> result;
    for (const Json& number : numbers)
        result.push_back(static_cast<float>((number.get<double>() + offset) * factor));
    return result;
}

/// Derives the preprocessing as timm's `create_transform` does for evaluation.
LibraryConfig from_timm(const Json& config, std::optional<PictureSize> input) {
    const Json& own = config.contains("pretrained_cfg") ? config["pretrained_cfg"] : config;
    const auto size_at = [&](const char* key) {
        return size_of(own.at(key).at(2), own.at(key).at(1));
    };
    const PictureSize trained = size_at("input_size");
    const bool is_at_test_size = input != trained &&
                                 own.value("test_input_size", Json()).is_array() &&
                                 input == size_at("test_input_size");
    const PictureSize size = input.value_or(trained);
    const double usual_share = own.value("crop_pct", 0.875);
    const double share = is_at_test_size ? own.value("test_crop_pct", usual_share) : usual_share;
    const std::map<std::string, Fit> fits{
        {"center", Fit::Crop}, {"squash", Fit::Stretch}, {"border", Fit::Whole}};
    const std::map<std::string, Interpolation> filters{{"bilinear", Interpolation::Bilinear},
                                                       {"bicubic", Interpolation::Bicubic},
                                                       {"nearest", Interpolation::Nearest},
                                                       {"lanczos", Interpolation::Lanczos}};
    LibraryConfig result{{.fit = fits.at(own.value("crop_mode", "center")),
                          .resize = size_of(size.width / share, size.height / share),
                          .interpolation = filters.at(own.value("interpolation", "bicubic")),
                          .mean = scaled(own.at("mean"), 255),
                          .deviation = scaled(own.at("std"), 255),
                          .size = is_at_test_size ? size : trained}};
    if (config.value("num_classes", 0) > 0) result.classes = config["num_classes"];
    return result;
}

/// One of transformers' image processors.
class Processor {
public:
    explicit Processor(Json config)
        : config_(std::move(config)),
          type_(
              config_.value("image_processor_type", config_.value("feature_extractor_type", ""))) {}

    ModelSettings settings(std::optional<PictureSize> input) const {
        ModelSettings settings = framing();
        const std::map<int, Interpolation> pillow_filters{{0, Interpolation::Nearest},
                                                          {1, Interpolation::Lanczos},
                                                          {2, Interpolation::Bilinear},
                                                          {3, Interpolation::Bicubic}};
        settings.interpolation = pillow_filters.at(config_.value("resample", 2));
        settings.rounding = CropRounding::Down;
        if (input && settings.resize) {
            const PictureSize own = settings.size.value();
            settings.resize = size_of(1.0 * settings.resize->width * input->width / own.width,
                                      1.0 * settings.resize->height * input->height / own.height);
        }
        set_values(settings);
        return settings;
    }

private:
    bool is_one_of(std::initializer_list<std::string_view> families) const {
        return std::ranges::any_of(families,
                                   [&](std::string_view name) { return type_.starts_with(name); });
    }

    static PictureSize size_in(const Json& size) {
        if (size.is_number()) return size_of(size, size);
        if (size.is_array()) return size_of(size.at(1), size.at(0));
        if (size.contains("height") && !size["height"].is_null())
            return size_of(size.at("width"), size["height"]);
        return size_of(size.at("shortest_edge"), size["shortest_edge"]);
    }

    /// Older files give a bare number, which each family reads in its own way.
    bool is_of_shorter_side(const Json& size) const {
        if (!size.is_number())
            return size.is_object() && size.value("shortest_edge", Json()).is_number();
        return is_one_of({"Bit", "CLIP", "ChineseCLIP", "ConvNext", "Levit", "MobileNet",
                          "MobileViT", "PoolFormer", "ViTHybrid"});
    }

    ModelSettings framing() const {
        if (!config_.value("do_resize", true)) return {};
        const PictureSize size = size_in(config_.at("size"));
        const Fit fit = is_of_shorter_side(config_["size"]) ? Fit::Crop : Fit::Stretch;
        const auto enlarged = [&](double share) {
            return size_of(size.width / share, size.height / share);
        };
        if (is_one_of({"ConvNext"})) {
            constexpr int kLeastWarped = 384;
            if (size.width >= kLeastWarped) return {.fit = Fit::Stretch, .size = size};
            return {.fit = Fit::Crop,
                    .resize = enlarged(config_.value("crop_pct", 0.875)),
                    .size = size};
        }
        const bool crops = config_.value("do_center_crop", config_.contains("crop_size"));
        // A model of fixed size cannot keep a picture's shape, but it can see all of it.
        if (!crops && !is_one_of({"PoolFormer"})) return {.fit = Fit::Stretch, .size = size};
        double share = config_.value("crop_pct", 1.0);
        if (is_one_of({"Levit"}) && fit == Fit::Crop) share = 0.875;
        return {.fit = fit,
                .resize = enlarged(share),
                .size = size_in(config_.value("crop_size", config_["size"]))};
    }

    /// value = (sample * factor - offset - image_mean) / image_std
    void set_values(ModelSettings& settings) const {
        const bool rescales = config_.value("do_rescale", true);
        const double unit = rescales ? 1 / config_.value("rescale_factor", 1 / 255.0) : 1;
        const double offset = rescales && config_.value("rescale_offset", false) ? 1 : 0;
        const bool normalises = config_.value("do_normalize", true) && !is_one_of({"MobileViT"});
        settings.mean = scaled(normalises ? config_.at("image_mean") : Json(0), unit, offset);
        settings.deviation = scaled(normalises ? config_.at("image_std") : Json(1), unit);
        // EfficientNet's processor divides once more, as Keras's model does.
        if (config_.value("include_top", false)) {
            const std::vector<float> again = scaled(config_.at("image_std"), 1);
            settings.deviation->resize(again.size(), settings.deviation->at(0));
            for (std::size_t i = 0; i < again.size(); ++i) (*settings.deviation)[i] *= again[i];
        }
        const bool flips = config_.value("do_flip_channel_order", is_one_of({"MobileViT"}));
        settings.order = flips ? ChannelOrder::Bgr : ChannelOrder::Rgb;
    }

    Json config_;
    std::string type_;
};

template <class Read>
std::optional<LibraryConfig> if_complete(Read read) try {
    return read();
} catch (const Json::exception&) {
    return std::nullopt;  // Files of these names may be anyone's.
} catch (const std::out_of_range&) {
    return std::nullopt;
} catch (const InputError&) {
    return std::nullopt;
}

}  // namespace

Path config_folder_of(const Path& model) {
    const Path folder = std::filesystem::absolute(model).lexically_normal().parent_path();
    std::error_code ignored;
    const bool has_own = std::filesystem::exists(folder / "config.json", ignored) ||
                         std::filesystem::exists(folder / "preprocessor_config.json", ignored);
    return folder.filename() == "onnx" && !has_own ? folder.parent_path() : folder;
}

bool is_alone_in_folder(const Path& model) try {
    return std::ranges::none_of(
        list_folder(std::filesystem::absolute(model).parent_path()), [&](const Path& other) {
            return extension_of(other) == ".onnx" && other.filename() != model.filename();
        });
} catch (const FileError&) {
    return false;  // A model can be readable in a folder that cannot be listed.
}

std::optional<LibraryConfig> read_library_config(const Path& model,
                                                 std::optional<PictureSize> input) {
    return if_complete([&]() -> std::optional<LibraryConfig> {
        const Path folder = config_folder_of(model);
        const Json config = json_in(folder / "config.json");
        if (config.contains("pretrained_cfg") || config.contains("crop_pct"))
            return from_timm(config, input);
        Json processor = json_in(folder / "preprocessor_config.json");
        if (processor.empty()) return std::nullopt;
        LibraryConfig result{Processor(std::move(processor)).settings(input)};
        if (config.contains("id2label")) result.classes = config["id2label"].size();
        return result;
    });
}

std::optional<LibraryConfig> parse_timm_config(std::string_view text,
                                               std::optional<PictureSize> input) {
    return if_complete([&] { return from_timm(parse_json<Json>(text), input); });
}

}  // namespace convscope
