#include "engine/onnx/windows.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "kernels/scalar.hpp"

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

}  // namespace

std::array<kernels::Axis, 2> read_window(const NodeReader& node, const Shape& input,
                                         const Shape& kernel) {
    checked(kernel, "the kernel's size", 2, 1);
    const Shape strides = checked(node.integers("strides", {1, 1}), "strides", 2, 1);
    const Shape dilations = checked(node.integers("dilations", {1, 1}), "dilations", 2, 1);
    const Shape pads = checked(node.integers("pads", {0, 0, 0, 0}), "pads", 4, 0);
    const std::string auto_pad = node.text("auto_pad", "NOTSET");

    const auto read_axis = [&](int i) -> kernels::Axis {
        const std::int64_t size = input[2 + i];
        const std::int64_t stride = strides[i];
        const std::int64_t reach = (kernel[i] - 1) * dilations[i] + 1;
        std::int64_t before = pads[i];
        std::int64_t total = before + pads[2 + i];
        if (auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER") {
            const std::int64_t last_start = (kernels::divide_up(size, stride) - 1) * stride;
            total = std::max<std::int64_t>(0, last_start + reach - size);
            before = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
        } else if (auto_pad == "VALID") {
            before = total = 0;
        } else if (auto_pad != "NOTSET" && !auto_pad.empty()) {
            throw InputError(fmt::format("auto_pad '{}' is unknown", auto_pad));
        }

        const std::int64_t rounding = node.integer("ceil_mode", 0) != 0 ? stride - 1 : 0;
        const std::int64_t slack = size + total - reach + rounding;
        if (slack < 0 || size == 0) {
            throw InputError(fmt::format("a window of {} does not fit an input of {}",
                                         format_shape(kernel), format_shape(input)));
        }
        std::int64_t output = slack / stride + 1;
        // Rounding up may not add a window that starts beyond the input.
        if (rounding > 0 && (output - 1) * stride >= size + before) --output;
        return {static_cast<int>(size),   static_cast<int>(output), static_cast<int>(kernel[i]),
                static_cast<int>(stride), static_cast<int>(before), static_cast<int>(dilations[i])};
    };
    return {read_axis(0), read_axis(1)};
}

}  // namespace convscope::onnx_import
