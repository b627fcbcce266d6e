#include "engine/onnx/builder/windows.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/onnx/builder/unsupported.hpp"

namespace convscope::onnx_import {
namespace {

// Keeps every position that a window can reach within an int.
constexpr std::int64_t kLargestSetting = 1 << 14;

Shape checked(const Shape& values, const char* name, std::size_t count, std::int64_t smallest) {
    const auto is_allowed = [=](std::int64_t v) { return v >= smallest && v <= kLargestSetting; };
    if (values.size() != count || !std::ranges::all_of(values, is_allowed)) {
        throw InputError(fmt::format("{} is ({}), and must be {} numbers from {} to {}", name,
                                     fmt::join(values, ", "), count, smallest, kLargestSetting));
    }
    return values;
}

class Settings {
public:
    Settings(const NodeReader& node, const Shape& input, const Shape& kernel)
        : axes(std::max<std::size_t>(input.size(), 3) - 2),
          auto_pad(node.text("auto_pad", "NOTSET")),
          input_(input),
          kernel_(kernel) {
        if (input.size() < 3)
            throw InputError("it needs maps, and the input is " + format_shape(input));
        checked(kernel, "the kernel's size", axes, 1);
        strides = checked(node.integers("strides", Shape(axes, 1)), "strides", axes, 1);
        dilations_ = checked(node.integers("dilations", Shape(axes, 1)), "dilations", axes, 1);
        pads = checked(node.integers("pads", Shape(2 * axes, 0)), "pads", 2 * axes, 0);
        if (auto_pad == "VALID") pads.assign(2 * axes, 0);
        if (!is_same() && auto_pad != "VALID" && auto_pad != "NOTSET" && !auto_pad.empty()) {
            throw InputError(fmt::format("auto_pad '{}' is unknown", auto_pad));
        }
    }

    bool is_same() const { return auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER"; }
    std::int64_t reach(std::size_t i) const { return (kernel_[i] - 1) * dilations_[i] + 1; }

    void share_padding(std::size_t i, std::int64_t total) {
        total = std::max<std::int64_t>(total, 0);
        pads[i] = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
        pads[axes + i] = total - pads[i];
    }

    SlidingWindow window(std::size_t i, std::int64_t input, std::int64_t output) const {
        if (input <= 0 || output <= 0) {
            throw InputError(fmt::format("a window of {} does not fit an input of {}",
                                         format_shape(kernel_), format_shape(input_)));
        }
        element_count({std::max(input, output)});  // Refuses a size that is past the limit.
        return {{static_cast<int>(input), static_cast<int>(output), static_cast<int>(kernel_[i]),
                 static_cast<int>(strides[i]), static_cast<int>(pads[i]),
                 static_cast<int>(dilations_[i])},
                static_cast<int>(pads[axes + i])};
    }

    std::size_t axes;
    std::string auto_pad;

    Shape strides;
    Shape pads;

private:
    Shape input_;
    Shape kernel_;
    Shape dilations_;
};

}  // namespace

std::vector<SlidingWindow> read_windows(const NodeReader& node, const Shape& input,
                                        const Shape& kernel) {
    Settings settings(node, input, kernel);
    std::vector<SlidingWindow> windows;
    for (std::size_t i = 0; i < settings.axes; ++i) {
        const std::int64_t size = input[2 + i];
        const std::int64_t stride = settings.strides[i];
        if (settings.is_same()) {
            const std::int64_t last_start = (kernels::divide_up(size, stride) - 1) * stride;
            settings.share_padding(i, last_start + settings.reach(i) - size);
        }
        const std::int64_t before = settings.pads[i];
        const std::int64_t rounding = node.flag("ceil_mode") ? stride - 1 : 0;
        const std::int64_t slack =
            size + before + settings.pads[settings.axes + i] - settings.reach(i) + rounding;
        std::int64_t output = slack < 0 ? 0 : slack / stride + 1;
        // With ceil_mode, a last window that would start beyond the input is dropped.
        if (rounding > 0 && (output - 1) * stride >= size + before) --output;
        windows.push_back(settings.window(i, size, output));
    }
    return windows;
}

std::vector<SlidingWindow> read_mirrored_windows(const NodeReader& node, const Shape& input,
                                                 const Shape& kernel) {
    Settings settings(node, input, kernel);
    const std::size_t axes = settings.axes;
    const Shape extra =
        checked(node.integers("output_padding", Shape(axes, 0)), "output_padding", axes, 0);
    Shape wanted = node.integers("output_shape", {});
    if (wanted.size() == axes + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
    if (!wanted.empty()) checked(wanted, "output_shape", axes, 1);

    std::vector<SlidingWindow> windows;
    for (std::size_t i = 0; i < axes; ++i) {
        const std::int64_t size = input[2 + i];
        const std::int64_t full = (size - 1) * settings.strides[i] + settings.reach(i) + extra[i];
        if (!wanted.empty()) {
            settings.share_padding(i, full - wanted[i]);
        } else if (settings.is_same()) {
            settings.share_padding(i, full - size * settings.strides[i]);
        }
        const std::int64_t grown =
            wanted.empty() ? full - settings.pads[i] - settings.pads[axes + i] : wanted[i];
        windows.push_back(settings.window(i, grown, size));
    }
    return windows;
}

std::array<kernels::Axis, 2> in_two_dimensions(const std::vector<SlidingWindow>& windows) {
    if (windows.size() > 2) throw Unsupported(fmt::format("in {}-D", windows.size()));
    return {windows.size() == 2 ? windows[0].axis : kernels::Axis{}, windows.back().axis};
}

Shape shape_after(const std::vector<SlidingWindow>& windows, std::int64_t items,
                  std::int64_t channels, int kernels::Axis::* size) {
    Shape shape{items, channels};
    for (const SlidingWindow& window : windows) shape.push_back(window.axis.*size);
    return shape;
}

}  // namespace convscope::onnx_import
