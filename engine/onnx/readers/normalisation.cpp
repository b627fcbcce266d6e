#include <algorithm>
#include <cmath>
#include <limits>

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

bool is_computed(const NodeReader& node, int index) {
    return node.has_input(index) && !node.input(index).is_constant();
}

/// Reshapes input `index` to [C, 1, 1, ...], so that it broadcasts over the spatial axes.
Value by_channel(const NodeReader& node, int index) {
    Shape shape = node.input(index).shape;
    if (std::ssize(shape) < node.input(0).rank() - 1) shape.resize(node.input(0).rank() - 1, 1);
    return reshape(node.builder(), node.input(index), shape);
}

Value times_plus(Builder& builder, const Value& value, const Value& gain,
                 const std::optional<Value>& bias) {
    const Value scaled = binary(builder, Arithmetic::Mul, value, gain);
    return bias ? binary(builder, Arithmetic::Add, scaled, *bias) : scaled;
}

Value over_deviation(Builder& builder, const Value& value, const Value& variance, float epsilon) {
    const Value raised = binary(builder, Arithmetic::Add, variance, Value::of(epsilon));
    return binary(builder, Arithmetic::Div, value, unary(builder, raised, {Function::Sqrt}));
}

Value mean_square(Builder& builder, const Value& value, const std::vector<int>& axes) {
    return reduce(builder, binary(builder, Arithmetic::Mul, value, value), Reduction::Mean, axes,
                  true);
}

/// Returns a scale of one and a bias of zero.
Parameters neutral(std::int64_t count) {
    return parameters_with(std::make_shared<Tensor>(Shape{count}, Floats(count, 1.0F)),
                           std::nullopt, count);
}

/// Batch norm as separate arithmetic, for parameters or statistics that are not constants. tf2onnx
/// writes a layer norm this way.
Value batch_norm_by_steps(const NodeReader& node, const Value& input) {
    Builder& builder = node.builder();
    const Value centred = binary(builder, Arithmetic::Sub, input, by_channel(node, 3));
    const Value standard =
        over_deviation(builder, centred, by_channel(node, 4), node.real("epsilon", kUsualEpsilon));
    const Value gain = by_channel(node, 1);
    return times_plus(builder, standard, gain, by_channel(node, 2));
}

Value read_batch_norm(const NodeReader& node) {
    // Before opset 14, it is the further outputs that ask for the batch's own statistics.
    const auto names = [&](std::int64_t i) { return node.names_output(static_cast<int>(i)); };
    if (node.flag("training_mode") || std::ranges::any_of(counting(1, node.output_count()), names))
        throw Unsupported("in training mode");
    const Value input = with_channels(node);
    if (is_computed(node, 1) || is_computed(node, 2) || is_computed(node, 3) ||
        is_computed(node, 4))
        return batch_norm_by_steps(node, input);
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
    const int item = maps.length * maps.inner;
    const auto count = static_cast<int>(groups);
    const kernels::NormaliseProblem problem{{maps.outer * count, item / count, 1},
                                            node.real("epsilon", kUsualEpsilon),
                                            item / gains,
                                            count};
    Builder& builder = node.builder();
    if (gains == maps.length && (is_computed(node, 1) || is_computed(node, 2))) {
        const Value standard = builder.add(op::Normalise{problem, neutral(gains)}, {input}, input);
        const Value gain = by_channel(node, 1);
        return times_plus(builder, standard, gain, by_channel(node, 2));
    }
    one_each(node, 1, gains);
    return builder.add(
        op::Normalise{problem, parameters_with(node.constant(1).tensor, node.input(2), gains)},
        {input}, input);
}

/// A gain or bias as a constant of one row's shape, if it is the same for every row.
std::optional<Value> as_row(Builder& builder, const Value& given, const Shape& row) {
    if (!given.is_constant()) return std::nullopt;
    // ONNX Runtime also takes the row flattened.
    if (given.rank() == 1 && given.count() == element_count(row)) return given;
    const Shape both = broadcast_shape(given.shape, row);
    if (element_count(both) != element_count(row)) return std::nullopt;
    return expand(builder, given, both);
}

Values read_layer_norm(const NodeReader& node) {
    Builder& builder = node.builder();
    const Value& input = node.input(0);
    const int axis = node.axis(-1);
    const float epsilon = node.real("epsilon", kUsualEpsilon);
    Values outputs{
        layer_norm(builder, input, axis, epsilon, node.input(1), node.optional_input(2))};
    if (!node.wants_output(1) && !node.wants_output(2)) return outputs;

    const std::vector<int> axes = resolve_axes(counting(axis, input.rank()), input.rank());
    outputs.push_back(reduce(builder, input, Reduction::Mean, axes, true));
    const Value variance =
        mean_square(builder, binary(builder, Arithmetic::Sub, input, outputs[1]), axes);
    outputs.push_back(over_deviation(builder, Value::of(1), variance, epsilon));
    return outputs;
}

Value read_rms_norm(const NodeReader& node) {
    Builder& builder = node.builder();
    const Value& input = node.input(0);
    const std::vector<int> axes = resolve_axes(counting(node.axis(-1), input.rank()), input.rank());
    const Value standard = over_deviation(builder, input, mean_square(builder, input, axes),
                                          node.real("epsilon", kUsualEpsilon));
    return times_plus(builder, standard, node.input(1), std::nullopt);
}

Value read_mean_variance_norm(const NodeReader& node) {
    Builder& builder = node.builder();
    const Value& input = node.input(0);
    const Shape usual = node.flag("across_channels") ? Shape{0, 1, 2, 3} : Shape{0, 2, 3};
    const std::vector<int> axes = resolve_axes(node.integers("axes", usual), input.rank());
    Value centred = binary(builder, Arithmetic::Sub, input,
                           reduce(builder, input, Reduction::Mean, axes, true));
    if (!node.flag("normalize_variance", true)) return centred;
    const Value deviation = unary(builder, mean_square(builder, centred, axes), {Function::Sqrt});
    return binary(builder, Arithmetic::Div, centred,
                  binary(builder, Arithmetic::Add, deviation, Value::of(1e-9F)));
}

/// scale * x + bias[channel]
Value read_image_scaler(const NodeReader& node) {
    const Value input = with_channels(node);
    const kernels::Rows rows = rows_along(input.shape, 1, 2);
    const Floats bias = node.reals("bias");
    const auto gain =
        std::make_shared<Tensor>(Shape{rows.length}, Floats(rows.length, node.real("scale", 1)));
    std::optional<Value> shift;
    if (!bias.empty()) shift = Value::of(Constant::of({{std::ssize(bias)}, bias}));
    return node.builder().add(op::Scale{rows, parameters_with(gain, shift, rows.length)}, {input},
                              input);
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
    const AxisFieldMap neighbours{.reach = 1};
    return node.builder().add(op::Lcn{}, {input}, input, ReceptiveFieldMap{neighbours, neighbours});
}

}  // namespace

Value layer_norm(Builder& builder, Value input, int axis, float epsilon, const Value& gain,
                 const std::optional<Value>& bias) {
    const Shape row(input.shape.begin() + axis, input.shape.end());
    const std::optional<Value> row_gain = as_row(builder, gain, row);
    const std::optional<Value> row_bias = bias ? as_row(builder, *bias, row) : std::nullopt;
    const kernels::Rows rows = rows_of(builder, input, axis, input.rank());
    const bool is_one_step = row_gain && (row_bias || !bias);
    const Parameters learned =
        is_one_step ? parameters_with(row_gain->constant.tensor, row_bias, rows.length)
                    : neutral(rows.length);
    const Value result = builder.add(op::Normalise{{rows, epsilon}, learned}, {input}, input);
    return is_one_step ? result : times_plus(builder, result, gain, bias);
}

Readers normalisation_readers() {
    return {
        {"BatchNormalization", single(read_batch_norm)},
        {"GroupNormalization", single([](const NodeReader& node) {
             return normalise_groups(node, node.integer("num_groups", 0));
         })},
        {"ImageScaler", single(read_image_scaler)},
        {"InstanceNormalization", single([](const NodeReader& node) {
             return normalise_groups(node, node.input(1).count());
         })},
        {"LRN", single(read_lrn)},
        {"LayerNormalization", {read_layer_norm}},
        {"LpNormalization", single(read_lp_normalisation)},
        {"MeanVarianceNormalization", single(read_mean_variance_norm)},
        {"RMSNormalization", single(read_rms_norm)},
        {"SimplifiedLayerNormalization", single(read_rms_norm)},
        {"convscope.LocalContrastNorm", single(read_lcn)},
    };
}

}  // namespace convscope::onnx_import
