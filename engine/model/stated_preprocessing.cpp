#include "engine/model/stated_preprocessing.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/model/card/input_scaling.hpp"
#include "engine/model/card/library_config.hpp"
#include "engine/model/task_choice.hpp"

namespace convscope {
namespace {

/// A metadata value in lower case, or empty. ONNX matches these keys in any letter case.
std::string property(const Model& model, std::string_view key) {
    for (const auto& [name, value] : model.metadata) {
        if (ascii_lowercase(name) == key) return ascii_lowercase(value);
    }
    return "";
}

bool is_by_ultralytics(const Model& model) {
    return property(model, "author") == "ultralytics" ||
           (model.metadata.contains("imgsz") && model.metadata.contains("task"));
}

ModelSettings from_ultralytics(const Model& model) {
    // YOLOv5 writes only these two keys. Its classifiers use a mean and std; its detectors do not.
    const bool is_v5_detector = model.metadata.contains("stride") &&
                                model.metadata.contains("names") && !model.gives_classes();
    if (!is_by_ultralytics(model) && !is_v5_detector) return {};
    if (property(model, "task") == "classify") return {.fit = Fit::Crop, .preset = "0..1"};
    const bool stretches = property(model, "description").find("detr") != std::string::npos;
    return {.fit = stretches ? Fit::Stretch : Fit::Letterbox,
            .interpolation = Interpolation::Linear,
            .preset = "0..1"};
}

/// ONNX's own image metadata, which the models of Windows ML and Custom Vision carry.
ModelSettings from_windows_ml(const Model& model) {
    const std::string format = property(model, "image.bitmappixelformat");
    const std::string range = property(model, "image.nominalpixelrange");
    ModelSettings settings;
    if (format.starts_with("bgr")) settings.order = ChannelOrder::Bgr;
    if (range == "nominalrange_0_255" || (range.empty() && !format.empty()))
        settings.preset = "raw";
    if (range == "normalized_0_1") settings.preset = "0..1";
    if (range == "normalized_1_1") settings.preset = "-1..1";
    if (range == "nominalrange_16_235") {
        settings.mean = {-16 * 255 / 219.0F};
        settings.deviation = {255 / 219.0F};
    }
    return settings;
}

std::optional<LibraryConfig> config_beside(const Model& model, std::optional<PictureSize> input) {
    return model.is_in_memory ? std::nullopt : read_library_config(model.file, input);
}

/// A config file may be shared by several models, so it is used only if it fits this one.
ModelSettings from_library(const Model& model) {
    const std::optional<LibraryConfig> config = config_beside(model, model.input_size());
    if (!config) return {};
    const ModelSettings& settings = config->settings;
    const auto suits_channels = [&](const std::vector<float>& numbers) {
        return numbers.size() == 1 || std::ssize(numbers) == model.input().layout().channels;
    };
    if (!suits_channels(settings.mean.value()) || !suits_channels(settings.deviation.value()))
        return {};
    const TensorDesc& output = model.graph->tensors[model.graph->outputs.front()];
    const bool has_other_classes =
        config->classes && output.shape.size() == 2 && output.count() != *config->classes;
    const bool has_other_size = !model.has_open_size && settings.size != model.input_size();
    return (has_other_classes || has_other_size) && !is_alone_in_folder(model.file)
               ? ModelSettings{}
               : settings;
}

ModelSettings stated_elsewhere(const Model& model) {
    // A card within the model was written for these very weights.
    const ModelSettings library =
        model.metadata.contains("convscope") ? ModelSettings{} : from_library(model);
    ModelSettings all = from_ultralytics(model)
                            .over(from_windows_ml(model))
                            .over(proven_by_scaling(*model.graph))
                            .over(library);
    if (model.detector) {
        ModelSettings family = preprocessing_for(model.detector->head);
        // A mean alone must not be completed by the family's deviation.
        if (all.mean || all.deviation)
            family = {.fit = family.fit, .interpolation = family.interpolation};
        all = all.over(family);
    }
    if (model.graph->takes_bytes)
        all = ModelSettings{.preset = "raw", .order = all.order}.over(all);
    return all;
}

std::vector<float> for_each_channel(const std::vector<float>& numbers, int channels,
                                    const char* name) {
    if (numbers.size() == 1) return std::vector(channels, numbers[0]);
    if (std::ssize(numbers) == channels) return numbers;
    throw InputError(fmt::format("the {} has {} numbers, and the input has {} channel{}", name,
                                 numbers.size(), channels, channels == 1 ? "" : "s"));
}

Preprocessing values_of(const ModelSettings& all, int channels) {
    Preprocessing steps = find_preset(all.preset.value_or("0..1")).for_channels(channels);
    if (all.order && channels > 1) steps.order = *all.order;
    if (all.mean) steps.mean = for_each_channel(*all.mean, channels, "mean");
    if (all.deviation) steps.deviation = for_each_channel(*all.deviation, channels, "deviation");
    if (std::ranges::count(steps.deviation, 0.0F) > 0)
        throw InputError("a deviation must not be 0");
    return steps;
}

Framing framing_of(const ModelSettings& all, PictureSize input) {
    const bool asks_for_digit = all.preset == kDigitPreset && !all.resize;
    Framing framing{all.fit.value_or(asks_for_digit ? Fit::Digit : Fit::Crop), all.resize,
                    all.interpolation.value_or(Interpolation::Bilinear),
                    all.rounding.value_or(CropRounding::Even)};
    if (framing.resize == input) framing.resize.reset();
    if (framing.resize && framing.fit == Fit::Digit)
        throw InputError("--resize does not go with the digit fit, which sizes the ink itself");
    return framing;
}

bool fits_in_bytes(const Preprocessing& steps) {
    for (std::size_t c = 0; c < steps.mean.size(); ++c) {
        for (const float sample : {0.0F, 255.0F}) {
            const float value = (sample - steps.mean[c]) / steps.deviation[c];
            if (value < 0 || value > 255 || steps.deviation[c] > 2) return false;
        }
    }
    return true;
}

std::string listed(const std::vector<float>& numbers, float factor, float power = 1) {
    std::vector<float> shown = numbers;
    for (float& number : shown) number = factor * std::pow(number, power);
    if (std::ranges::count(shown, shown[0]) == std::ssize(shown)) shown.resize(1);
    return fmt::format("{:.6g}", fmt::join(shown, ","));
}

/// If the mean and deviation are not on the scale of 0..255, returns a message that corrects them.
std::optional<std::string> wrong_scale(const Preprocessing& steps) {
    const auto largest = [](const std::vector<float>& numbers) {
        return largest_finite_magnitude(numbers);
    };
    const float mean = largest(steps.mean);
    const float deviation = largest(steps.deviation);
    const bool is_mean_small = mean > 0 && mean < 1;
    // With a range of their own, deep samples may well be spread out again.
    const bool is_deviation_small = deviation < 1 && (is_mean_small || !steps.sample_range);
    if (!is_mean_small && !is_deviation_small) return std::nullopt;
    // Caffe and ncnn state a scale to multiply by.
    const bool is_reciprocal = !is_mean_small && deviation < 0.05F;
    return fmt::format(
        "the mean and deviation are for samples of 0..255, and these are not; use --mean {} "
        "--deviation {}",
        listed(steps.mean, is_mean_small ? 255 : 1),
        is_reciprocal ? listed(steps.deviation, 1, -1)
                      : listed(steps.deviation, deviation <= 1 ? 255 : 1));
}

std::optional<std::string> doubt_about_values(const Model& model, const ModelSettings& all,
                                              const Preprocessing& steps) {
    const std::string name = model.file.filename();
    if (auto cause = wrong_scale(steps)) return cause;
    if (!all.states_values() && (all.mean || all.deviation))
        return fmt::format(
            "{} does not say how to scale its pictures; give both --mean and --deviation, or a "
            "--preset",
            name);
    if (!all.states_values())
        return fmt::format("{} does not say how to scale its pictures; give a --preset", name);
    if (model.graph->takes_bytes && !fits_in_bytes(steps))
        return fmt::format("{} takes uint8 pixels as they are, which is --preset raw", name);
    return std::nullopt;
}

}  // namespace

std::optional<PictureSize> size_stated_elsewhere(const Model& model) {
    if (is_by_ultralytics(model)) {
        // "[480, 640]", with the height first.
        std::string sides = property(model, "imgsz");
        std::erase_if(sides, [](char c) { return c == '[' || c == ']' || c == '(' || c == ')'; });
        std::ranges::replace(sides, ',', 'x');
        if (const auto size = parse_picture_size(sides))
            return PictureSize{size->height, size->width};
    }
    const std::optional<LibraryConfig> config = config_beside(model, std::nullopt);
    return config ? config->settings.size : std::nullopt;
}

void settle_preprocessing(Model& model, const ModelSettings& stated) {
    const ModelSettings all = stated.over(stated_elsewhere(model));
    const MapLayout input = model.input().layout();
    Preprocessing steps = values_of(all, input.channels);
    steps.sample_range = all.sample_range;
    model.unstated.values = doubt_about_values(model, all, steps);
    if (model.unstated.values) {
        steps = values_of({.order = all.order}, input.channels);
        steps.sample_range = all.sample_range;
    }
    steps.framing = framing_of(all, model.input_size());
    steps.framing.is_top_left = steps.framing.fit == Fit::Letterbox && model.detector &&
                                model.detector->head == Head::YoloX;
    // Such a model may read digits, which MNIST boxes and centres, or clothes, which fill the
    // frame.
    const bool is_like_mnist = input.channels == 1 && std::min(input.width, input.height) >= 28 &&
                               std::max(input.width, input.height) <= 32;
    model.has_default_fit = !all.fit && !all.resize;
    model.unstated.fit = is_like_mnist && model.has_default_fit && steps.framing.fit != Fit::Digit;
    model.card.preprocessing = steps;
}

}  // namespace convscope
