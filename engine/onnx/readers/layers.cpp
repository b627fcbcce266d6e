// Convolutions and matrix products.
#include <fmt/core.h>

#include "engine/onnx/builder/windows.hpp"
#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

/// `channels` is how many the weights expect in the input.
void check_filters(const Value& input, const Value& weights, std::int64_t groups,
                   std::int64_t (*channels)(const Shape&, std::int64_t)) {
    if (!weights.is_constant()) throw Unsupported("with computed weights");
    const Shape& shape = weights.shape;
    if (input.rank() < 3 || weights.rank() != input.rank() || weights.count() == 0 || groups < 1 ||
        shape[0] % groups != 0 || channels(shape, groups) != input.shape[1]) {
        throw InputError(fmt::format("weights of {} do not fit an input of {}", format_shape(shape),
                                     format_shape(input.shape)));
    }
}

Shape kernel_of(const Value& weights) {
    return {weights.shape.begin() + 2, weights.shape.end()};
}

SharedTensor with_four_axes(Builder& builder, const Value& weights) {
    const Shape& shape = weights.shape;
    if (shape.size() == 4) return weights.constant.tensor;
    return reshape(builder, weights, {shape[0], shape[1], 1, shape[2]}).constant.tensor;
}

Value convolve_volume(Builder& builder, const Value& input,
                      const std::vector<SlidingWindow>& windows, std::int64_t groups,
                      bool is_transposed, const Parameters& learned) {
    const op::VolumeConv conv{windows[0].axis,          windows[1].axis, windows[2].axis,
                              static_cast<int>(groups), is_transposed,   learned};
    const Shape shape = shape_after(windows, input.shape[0], std::ssize(learned.bias->values),
                                    is_transposed ? &kernels::Axis::input : &kernels::Axis::output);
    // Refuses a stack of one slice's windows that is past the limit.
    element_count({learned.weights->shape[1] * groups, conv.z.kernel, conv.y.input, conv.x.input});
    return builder.with_windows(builder.add(conv, {in_plain_order(builder, input)}, {shape}),
                                windows);
}

Value read_conv(const NodeReader& node) {
    return convolve(node, node.input(0), node.input(1), node.optional_input(2));
}

AxisFieldMap mirrored(const kernels::Axis& axis) {
    const AxisFieldMap forward = AxisFieldMap::of(axis);
    // The reach never falls between two inputs, even where the kernel is smaller than the stride.
    return {-forward.first / forward.step, 1 / forward.step,
            std::max(forward.reach, (forward.step - 1) / 2) / forward.step};
}

Value read_conv_transpose(const NodeReader& node) {
    Builder& builder = node.builder();
    const Value& input = node.input(0);
    const Value& weights = node.input(1);
    const std::int64_t groups = node.integer("group", 1);
    check_filters(input, weights, groups,
                  [](const Shape& shape, std::int64_t) { return shape[0]; });
    const std::int64_t channels = weights.shape[1] * groups;
    const std::vector<SlidingWindow> windows =
        read_mirrored_windows(node, input.shape, kernel_of(weights));
    if (windows.size() == 3)
        return convolve_volume(
            builder, input, windows, groups, true,
            parameters_with(weights.constant.tensor, node.optional_input(2), channels));
    const auto [y, x] = in_two_dimensions(windows);
    const Parameters learned =
        parameters_with(with_four_axes(builder, weights), node.optional_input(2), channels);
    const Value stamped =
        builder.add(op::TransposedConv{y, x, static_cast<int>(groups), learned},
                    {in_plain_order(builder, input)},
                    {shape_after(windows, input.shape[0], channels, &kernels::Axis::input)},
                    input.rank() == 4 ? std::optional(ReceptiveFieldMap{mirrored(y), mirrored(x)})
                                      : std::nullopt);
    return builder.with_windows(stamped, windows);
}

Value read_gemm(const NodeReader& node) {
    return gemm(node, real_input(node), node.input(1), node.optional_input(2));
}

Value read_matmul(const NodeReader& node) {
    return matmul(node.builder(), real_input(node), node.input(1));
}

}  // namespace

Value convolve(const NodeReader& node, const Value& input, const Value& weights,
               const std::optional<Value>& bias) {
    Builder& builder = node.builder();
    const std::int64_t groups = node.integer("group", 1);
    check_filters(input, weights, groups,
                  [](const Shape& shape, std::int64_t count) { return shape[1] * count; });
    const std::vector<SlidingWindow> windows = read_windows(node, input.shape, kernel_of(weights));
    if (windows.size() == 3)
        return convolve_volume(builder, input, windows, groups, false,
                               parameters_with(weights.constant.tensor, bias, weights.shape[0]));
    const auto [y, x] = in_two_dimensions(windows);
    const Parameters learned =
        parameters_with(with_four_axes(builder, weights), bias, weights.shape[0]);
    const ReceptiveFieldMap field_map{AxisFieldMap::of(y), AxisFieldMap::of(x)};
    const Value sums = builder.add(op::Conv{y, x, static_cast<int>(groups), learned},
                                   {in_plain_order(builder, input)},
                                   {shape_after(windows, input.shape[0], weights.shape[0])},
                                   input.rank() == 4 ? std::optional(field_map) : std::nullopt);
    return builder.with_windows(sums, windows);
}

Value gemm(const NodeReader& node, Value a, Value b, std::optional<Value> bias) {
    Builder& builder = node.builder();
    // Early exporters relied on Caffe2, which flattens the input by itself.
    if (a.rank() > 2) a = reshape(builder, a, {a.shape[0], rows_along(a.shape, 0, 1).inner});
    if (node.flag("transA")) a = transpose(builder, a, {1, 0});
    if (node.flag("transB")) b = transpose(builder, b, {1, 0});
    const auto scaled = [&](const Value& value, const char* factor) {
        const float times = node.real(factor, 1);
        return times == 1 ? value : unary(builder, value, {Function::Linear, times});
    };
    if (bias) bias = scaled(*bias, "beta");
    return matmul(builder, a, scaled(b, "alpha"), bias);
}

Readers layer_readers() {
    return {{"Conv", single(read_conv)},
            {"ConvTranspose", single(read_conv_transpose)},
            {"Gemm", single(read_gemm)},
            {"MatMul", single(read_matmul)}};
}

}  // namespace convscope::onnx_import
