#include <cmath>

#include <fmt/core.h>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

constexpr float kUsualEpsilon = 1e-5F;

Value with_channels(const NodeReader& node) {
    if (node.input(0).rank() < 2 || node.input(0).count() == 0) {
        throw InputError("it needs channels, and the input is " +
                         format_shape(node.input(0).shape));
    }
    return in_plain_order(node.builder(), node.input(0));
}

const Floats& one_each(const NodeReader& node, int index, std::int64_t count) {
    const Tensor& given = *node.constant(index).tensor;
    if (std::ssize(given.values) != count) {
        throw InputError(fmt::format("its input {} is {}, and must hold {} values", index,
                                     format_shape(given.shape), count));
    }
    return given.values;
}

Value read_batch_norm(const NodeReader& node) {
    if (node.flag("training_mode")) throw Unsupported("in training mode");
    const Value input = with_channels(node);
    // With spatial = 0, of opsets 7 and 8, every value may have statistics of its own.
    const bool is_per_channel = node.input(1).count() == input.shape[1];
    const kernels::Rows rows = rows_along(input.shape, 1, is_per_channel ? 2 : input.rank());
    Tensor gain{{rows.length}, one_each(node, 1, rows.length)};
    Tensor bias{{rows.length}, one_each(node, 2, rows.length)};
    const Floats& mean = one_each(node, 3, rows.length);
    const Floats& variance = one_each(node, 4, rows.length);
    const double epsilon = node.real("epsilon", kUsualEpsilon);
    for (int i = 0; i < rows.length; ++i) {
        const double scale = gain.values[i] / std::sqrt(variance[i] + epsilon);
        gain.values[i] = static_cast<float>(scale);
        bias.values[i] = static_cast<float>(bias.values[i] - mean[i] * scale);
    }
    return node.builder().add(
        op::Scale{rows, {std::make_shared<Tensor>(gain), std::make_shared<Tensor>(bias)}}, {input},
        input);
}

Value normalise_groups(const NodeReader& node, std::int64_t groups) {
    const Value input = with_channels(node);
    const kernels::Rows maps = rows_along(input.shape, 1, 2);
    if (groups < 1 || maps.length % groups != 0) {
        throw InputError(fmt::format("{} channels do not make {} groups", maps.length, groups));
    }
    // Opset 18 has a gain for each group, and opset 21 one for each channel.
    const int gains = node.input(1).count() == groups ? static_cast<int>(groups) : maps.length;
    one_each(node, 1, gains);
    const int item = maps.length * maps.inner;
    const auto count = static_cast<int>(groups);
    return node.builder().add(
        op::Normalise{{{maps.outer * count, item / count, 1},
                       node.real("epsilon", kUsualEpsilon),
                       item / gains,
                       count},
                      parameters_with(node.constant(1).tensor, node.input(2), gains)},
        {input}, input);
}

Values read_layer_norm(const NodeReader& node) {
    Builder& builder = node.builder();
    Value input = node.input(0);
    const int axis = node.axis(-1);
    const Shape row(input.shape.begin() + axis, input.shape.end());
    const auto over_row = [&](int index) {
        Value given = Value::of(node.constant(index));
        if (given.count() == element_count(row)) return given;
        if (element_count(broadcast_shape(given.shape, row)) != element_count(row)) {
            throw Unsupported("with a gain that differs between rows");
        }
        return expand(builder, given, row);
    };
    const float epsilon = node.real("epsilon", kUsualEpsilon);
    const kernels::Rows rows = rows_of(builder, input, axis, input.rank());
    const auto bias = node.has_input(2) ? std::optional(over_row(2)) : std::nullopt;
    Values outputs{
        builder.add(op::Normalise{{rows, epsilon},
                                  parameters_with(over_row(1).constant.tensor, bias, rows.length)},
                    {input}, input)};
    if (!node.wants_output(1) && !node.wants_output(2)) return outputs;

    const std::vector<int> axes = resolve_axes(counting(axis, input.rank()), input.rank());
    outputs.push_back(reduce(builder, input, Reduction::Mean, axes, true));
    const Value squares = reduce(builder, binary(builder, Arithmetic::Sub, input, outputs[1]),
                                 Reduction::SumSquare, axes, true);
    const Value variance =
        unary(builder, squares, {Function::Linear, 1.0F / rows.length, -epsilon * rows.length});
    outputs.push_back(binary(builder, Arithmetic::Pow, variance, Value::of(-0.5F)));
    return outputs;
}

Value read_lp_normalisation(const NodeReader& node) {
    Builder& builder = node.builder();
    const Reduction kind = node.integer("p", 2) == 1 ? Reduction::L1 : Reduction::L2;
    const Value norm = reduce(builder, node.input(0), kind, {node.axis(-1)}, true);
    // A row of zeros stays zero.
    const Value floor = Value::of(std::numeric_limits<float>::min());
    return binary(builder, Arithmetic::Div, node.input(0),
                  binary(builder, Arithmetic::Max, norm, floor));
}

Value read_lrn(const NodeReader& node) {
    constexpr int kLargestSize = 1 << 14;
    const Value input = with_channels(node);
    const std::int64_t size = node.integer("size", 0);
    if (size < 1 || size > kLargestSize) {
        throw InputError(fmt::format("size is {}, and must be from 1 to {}", size, kLargestSize));
    }
    return node.builder().add(
        op::Lrn{rows_along(input.shape, 1, 2), static_cast<int>(size), node.real("alpha", 1e-4F),
                node.real("beta", 0.75F), node.real("bias", 1)},
        {input}, input);
}

Value read_lcn(const NodeReader& node) {
    const Value input = with_channels(node);
    if (input.rank() != 4)
        throw InputError("it needs maps, and the input is " + format_shape(input.shape));
    const AxisFooting neighbours{.reach = 1};
    return node.builder().add(op::Lcn{}, {input}, input, Footing{neighbours, neighbours});
}

}  // namespace

Readers normalisation_readers() {
    return {
        {"BatchNormalization", single(read_batch_norm)},
        {"GroupNormalization", single([](const NodeReader& node) {
             return normalise_groups(node, node.integer("num_groups", 0));
         })},
        {"InstanceNormalization", single([](const NodeReader& node) {
             return normalise_groups(node, node.input(1).count());
         })},
        {"LRN", single(read_lrn)},
        {"LayerNormalization", {read_layer_norm}},
        {"LpNormalization", single(read_lp_normalisation)},
        {"convscope.LocalContrastNorm", single(read_lcn)},
    };
}

}  // namespace convscope::onnx_import
