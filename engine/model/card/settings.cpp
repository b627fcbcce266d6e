#include "engine/model/card/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

constexpr std::string_view kEachRange = "each";

constexpr std::array<Preset, 6> kPresets{{
    {"torchvision",
     "RGB, standardised by ImageNet's mean and deviation",
     "PyTorch, timm, the ONNX Model Zoo",
     ChannelOrder::Rgb,
     {123.675F, 116.28F, 103.53F},
     {58.395F, 57.12F, 57.375F}},
    {"caffe",
     "BGR in 0..255, less ImageNet's mean",
     "Caffe, Keras's VGG and ResNet",
     ChannelOrder::Bgr,
     {103.939F, 116.779F, 123.68F},
     {1, 1, 1}},
    {"0..1",
     "Black is 0 and white is 1",
     "ToTensor alone, Ultralytics, most tutorials",
     ChannelOrder::Rgb,
     {0, 0, 0},
     {255, 255, 255}},
    {"-1..1",
     "Black is -1 and white is 1",
     "TensorFlow, MobileNet, ViT, PaddleOCR",
     ChannelOrder::Rgb,
     {127.5F, 127.5F, 127.5F},
     {127.5F, 127.5F, 127.5F}},
    {"raw",
     "The samples as they are, in 0..255",
     "Keras's EfficientNet; in BGR, YOLOX",
     ChannelOrder::Rgb,
     {0, 0, 0},
     {1, 1, 1}},
    {"mnist",
     "One digit, standardised by MNIST's mean and deviation",
     "PyTorch's MNIST example",
     ChannelOrder::Rgb,
     {33.33F, 33.33F, 33.33F},
     {78.57F, 78.57F, 78.57F}},
}};

template <auto... kFields>
void fill_gaps(ModelSettings& upper, const ModelSettings& lower) {
    ((upper.*kFields = upper.*kFields ? upper.*kFields : lower.*kFields), ...);
}

template <auto... kFields>
void drop_if_same(ModelSettings& now, const ModelSettings& earlier) {
    if (((now.*kFields == earlier.*kFields) && ...)) ((now.*kFields).reset(), ...);
}

/// Parses a list of finite numbers. The result is empty if the text holds anything else.
template <class Number>
std::vector<Number> finite_numbers_in(std::string_view text) {
    constexpr std::string_view kBetween = ", \t[]()";
    std::vector<Number> numbers;
    for (std::size_t at = text.find_first_not_of(kBetween); at != std::string_view::npos;) {
        const std::size_t end = std::min(text.find_first_of(kBetween, at), text.size());
        Number& number = numbers.emplace_back();
        const auto [stop, error] = std::from_chars(text.data() + at, text.data() + end, number);
        if (error != std::errc{} || stop != text.data() + end || !std::isfinite(number)) return {};
        at = text.find_first_not_of(kBetween, end);
    }
    return numbers;
}

}  // namespace

Preprocessing Preset::for_channels(int channels) const {
    if (channels == 3)
        return {{}, {mean.begin(), mean.end()}, {deviation.begin(), deviation.end()}, order};
    const auto average = [](const std::array<float, 3>& three) {
        return static_cast<float>((double{three[0]} + three[1] + three[2]) / 3);
    };
    return {{}, {average(mean)}, {average(deviation)}};
}

std::span<const Preset> presets() {
    return kPresets;
}

const Preset& find_preset(std::string_view name) {
    const auto* found = std::ranges::find(kPresets, name, &Preset::name);
    if (found != kPresets.end()) return *found;
    throw InputError(fmt::format("'{}' is not one of the presets {}", name,
                                 fmt::join(kPresets | std::views::transform(&Preset::name), ", ")));
}

const Preset* preset_of(const Preprocessing& steps) {
    const auto* found = std::ranges::find_if(kPresets, [&](const Preset& preset) {
        const Preprocessing own = preset.for_channels(static_cast<int>(steps.mean.size()));
        return own.mean == steps.mean && own.deviation == steps.deviation &&
               own.order == steps.order;
    });
    return found == kPresets.end() ? nullptr : found;
}

ModelSettings ModelSettings::over(const ModelSettings& lower) const {
    using S = ModelSettings;
    ModelSettings merged = *this;
    // A resize setting is inherited only together with the fit that it was given for.
    if (!fit || !lower.fit || fit == lower.fit) fill_gaps<&S::resize, &S::rounding>(merged, lower);
    fill_gaps<&S::fit, &S::interpolation, &S::sample_range, &S::size, &S::output_name, &S::title,
              &S::training_data, &S::accuracy, &S::licence, &S::weights>(merged, lower);
    if (!preset) fill_gaps<&S::preset, &S::order, &S::mean, &S::deviation>(merged, lower);
    // What was said of one output does not hold for another.
    if (!output_name || !lower.output_name || output_name == lower.output_name)
        fill_gaps<&S::output>(merged, lower);
    if (!task && !head) fill_gaps<&S::task, &S::head>(merged, lower);
    if (task == Task::Detect) fill_gaps<&S::head>(merged, lower);
    merged.inputs.insert(lower.inputs.begin(), lower.inputs.end());
    if (!labels && !labels_file)
        fill_gaps<&S::labels, &S::labels_file, &S::labels_are_stored>(merged, lower);
    return merged;
}

ModelSettings ModelSettings::since(const ModelSettings& earlier) const {
    using S = ModelSettings;
    ModelSettings changes = *this;
    drop_if_same<&S::fit, &S::resize, &S::rounding>(changes, earlier);
    drop_if_same<&S::interpolation>(changes, earlier);
    drop_if_same<&S::sample_range>(changes, earlier);
    drop_if_same<&S::preset, &S::order, &S::mean, &S::deviation>(changes, earlier);
    drop_if_same<&S::size>(changes, earlier);
    drop_if_same<&S::output_name, &S::output>(changes, earlier);
    drop_if_same<&S::task, &S::head>(changes, earlier);
    if (inputs == earlier.inputs) changes.inputs.clear();
    drop_if_same<&S::labels, &S::labels_file>(changes, earlier);
    drop_if_same<&S::title, &S::training_data, &S::accuracy, &S::licence>(changes, earlier);
    return changes;
}

std::optional<PictureSize> parse_picture_size(std::string_view text) {
    const std::string lower = ascii_lowercase(text);
    const std::size_t cross = lower.find('x');
    const auto width = parse_integer(trimmed(text.substr(0, cross)));
    const auto height =
        cross == std::string::npos ? width : parse_integer(trimmed(text.substr(cross + 1)));
    if (!width || !height || std::min(*width, *height) < 1 ||
        std::max(*width, *height) > kLargestSide) {
        return std::nullopt;
    }
    return PictureSize{static_cast<int>(*width), static_cast<int>(*height)};
}

std::optional<SampleRange> parse_sample_range(std::string_view text) {
    if (text == kEachRange) return SampleRange::each();
    const std::vector<double> ends = finite_numbers_in<double>(text);
    if (ends.size() != 2 || ends[0] >= ends[1]) return std::nullopt;
    return SampleRange{ends[0], ends[1]};
}

std::string format_sample_range(const SampleRange& range) {
    return range == SampleRange::each() ? std::string(kEachRange)
                                        : fmt::format("{},{}", range.low, range.high);
}

std::optional<std::vector<float>> parse_channel_numbers(std::string_view text) {
    std::vector<float> numbers = finite_numbers_in<float>(text);
    if (numbers.size() != 1 && numbers.size() != 3) return std::nullopt;
    return numbers;
}

}  // namespace convscope
