#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/onnx/builder/compose.hpp"
#include "engine/onnx/builder/shapes.hpp"
#include "engine/onnx/builder/unsupported.hpp"

namespace convscope::onnx_import {
namespace {

/// Whether the axes lie side by side in `shape`, once those of size one are passed over.
bool are_adjacent(const Shape& shape, const std::vector<int>& axes) {
    for (int axis = axes.front(); axis < axes.back(); ++axis) {
        if (shape[axis] != 1 && std::ranges::count(axes, axis) == 0) return false;
    }
    return true;
}

InputError misfit(const Value& a, const Value& b) {
    return InputError{fmt::format("{} of {} do not fit an input of {}",
                                  b.is_constant() ? "weights" : "matrices", format_shape(b.shape),
                                  format_shape(a.shape))};
}

Value dense(Builder& builder, Value input, const Value& weights, const std::optional<Value>& bias) {
    if (input.rank() != 4) input = in_plain_order(builder, input);
    Value form = input;
    form.shape.back() = weights.shape[1];
    if (!input.is_channels_last) {
        const SharedTensor& values = weights.constant.tensor;
        return builder.add(
            op::Dense{parameters_with(values, bias, weights.shape[1]), all_finite(values->values)},
            {input}, form);
    }
    // On NHWC feature maps, which are stored as NCHW, this product is a 1x1 convolution.
    const Value filters = rearrange(builder, weights, weights.shape, {1, 0},
                                    {weights.shape[1], weights.shape[0], 1, 1});
    const auto height = static_cast<int>(input.shape[1]);
    const auto width = static_cast<int>(input.shape[2]);
    return builder.add(op::Conv{{height, height},
                                {width, width},
                                1,
                                parameters_with(filters.constant.tensor, bias, weights.shape[1])},
                       {input}, form);
}

Value stacked_product(Builder& builder, const Value& a, const Value& b) {
    // As in NumPy, a vector is a row on the left or a column on the right, until the result.
    std::array shapes{with_rank(a.shape, 2), b.rank() == 1 ? Shape{b.shape[0], 1} : b.shape};
    const auto stack_of = [](const Shape& shape) { return Shape(shape.begin(), shape.end() - 2); };
    const Shape stack = broadcast_shape(stack_of(shapes[0]), stack_of(shapes[1]));
    op::Product product{static_cast<int>(element_count(stack)),
                        static_cast<int>(shapes[0].end()[-2]), static_cast<int>(shapes[0].back()),
                        static_cast<int>(shapes[1].back())};
    Values operands{in_plain_order(builder, a), in_plain_order(builder, b)};
    for (const int i : {0, 1}) {
        product.stored[i] = static_cast<int>(element_count(stack_of(shapes[i])));
        if (product.stored[i] == product.count ||
            (product.stored[i] == 1 && operands[i].is_constant())) {
            continue;
        }
        Shape whole = stack;
        whole.insert(whole.end(), shapes[i].end() - 2, shapes[i].end());
        const Value ranked = reshape(builder, operands[i], with_rank(shapes[i], whole.size()));
        operands[i] = in_plain_order(builder, expand(builder, ranked, whole));
        product.stored[i] = product.count;
    }
    Shape shape = stack;
    if (a.rank() > 1) shape.push_back(product.rows);
    if (b.rank() > 1) shape.push_back(product.columns);
    return builder.add(product, operands, {shape, a.type});
}

}  // namespace

Value unary(Builder& builder, const Value& value, const kernels::UnaryOp& unary_op) {
    return builder.add(op::Unary{unary_op}, {value}, value);
}

Value binary(Builder& builder, Arithmetic arithmetic, Value a, Value b) {
    Value form{broadcast_shape(a.shape, b.shape), a.type};
    form.is_channels_last = form.rank() <= 4 && (a.is_channels_last || b.is_channels_last);
    for (Value* operand : {&a, &b}) {
        *operand = form.is_channels_last ? as_channels_last(builder, *operand, form.rank())
                                         : in_plain_order(builder, *operand);
    }
    const Shape sizes = form.stored_shape();
    const std::array strides{broadcast_strides(a.stored_shape(), sizes),
                             broadcast_strides(b.stored_shape(), sizes)};
    const std::vector<kernels::StridedIndex> indexers = merged_indexers(sizes, strides);
    return builder.add(op::Binary{arithmetic, {indexers[0], indexers[1]}}, {a, b}, form);
}

Value where(Builder& builder, const Value& condition, const Value& a, const Value& b) {
    const auto is_zero = [](const Value& value) {
        return value.is_constant() && value.rank() == 0 && value.constant.tensor->values[0] == 0;
    };
    // As int64, the condition keeps constant integers exact.
    const Value mask = condition.is_constant()
                           ? Value::of_integers(condition.shape, condition.constant.as_integers())
                           : condition;
    if (is_zero(a)) return binary(builder, Arithmetic::KeepUnless, b, mask);
    const Value chosen = binary(builder, Arithmetic::KeepIf, a, mask);
    return is_zero(b) ? chosen
                      : binary(builder, Arithmetic::Add, chosen,
                               binary(builder, Arithmetic::KeepUnless, b, mask));
}

kernels::UnaryOp wrap_into(DataType type) {
    const ElementType element = element_type_of(type);
    const float span = std::ldexp(1.0F, 8 * element.bytes);
    const float low = element.kind == ElementKind::Signed ? -span / 2 : 0;
    return {.function = Function::Wrap, .low = low, .high = low + span};
}

Value within_integer_type(Builder& builder, const Value& value) {
    if (value.is_float() || value.is_constant()) return value;
    const ElementType element = element_type_of(value.type);
    const Value whole = unary(builder, value, {Function::Whole});
    const bool may_wrap = element.bytes < 4 || element.kind == ElementKind::Unsigned;
    return may_wrap ? unary(builder, whole, wrap_into(value.type)) : whole;
}

Value reduce(Builder& builder, Value value, Reduction reduction, std::vector<int> axes,
             bool keeps_axes) {
    Value form{.type = value.type};
    Shape order;
    for (int axis = 0; axis < value.rank(); ++axis) {
        const bool stays = std::ranges::count(axes, axis) == 0;
        if (stays) order.push_back(axis);
        if (stays || keeps_axes) form.shape.push_back(stays ? value.shape[axis] : 1);
    }
    if (axes.empty())
        return builder.add(op::Reduce{{static_cast<int>(value.count())}, reduction}, {value},
                           value);

    std::vector<int> stored_axes = axes;
    for (int& axis : stored_axes) axis = value.stored_axis(axis);
    std::ranges::sort(stored_axes);
    const bool stays_in_order =
        keeps_axes || !value.is_channels_last || std::ranges::is_sorted(order, {}, [&](auto axis) {
            return value.stored_axis(static_cast<int>(axis));
        });
    if (stays_in_order && are_adjacent(value.stored_shape(), stored_axes)) {
        form.is_channels_last = keeps_axes && value.is_channels_last;
        const kernels::Rows rows =
            rows_along(value.stored_shape(), stored_axes.front(), stored_axes.back() + 1);
        return builder.add(op::Reduce{rows, reduction}, {value}, form);
    }
    // The axes to reduce are transposed to the end, so that they form one row.
    order.insert(order.end(), axes.begin(), axes.end());
    const std::int64_t length = value.count() / std::max<std::int64_t>(form.count(), 1);
    value = rearrange(builder, value, value.shape, order, {form.count(), length});
    return builder.add(op::Reduce{rows_along(value.shape, 1, 2), reduction}, {value}, form);
}

kernels::Rows rows_of(Builder& builder, Value& value, int first, int end) {
    if (end != first + 1) value = in_plain_order(builder, value);
    const int start = value.stored_axis(first);
    return rows_along(value.stored_shape(), start, start + end - first);
}

Parameters parameters_with(SharedTensor weights, const std::optional<Value>& bias,
                           std::int64_t outputs) {
    if (!bias) {
        return {std::move(weights), std::make_shared<Tensor>(Shape{outputs}, Floats(outputs, 0.0F)),
                false};
    }
    if (!bias->is_constant()) throw Unsupported("with a computed bias");
    if (bias->count() != outputs) {
        throw InputError(fmt::format("a bias of {} does not fit {} filters",
                                     format_shape(bias->shape), outputs));
    }
    return {std::move(weights), bias->constant.tensor};
}

Value matmul(Builder& builder, Value a, Value b, const std::optional<Value>& bias) {
    if (a.rank() == 0 || b.rank() == 0 || a.shape.back() == 0 || b.count() == 0 ||
        a.shape.back() != b.shape[std::max(b.rank() - 2, 0)]) {
        throw misfit(a, b);
    }
    const bool is_layer = !a.is_constant() && b.is_constant() && b.rank() == 2;
    const bool has_row_bias = bias && bias->is_constant() && bias->rank() > 0 &&
                              bias->count() == b.shape.back() &&
                              bias->shape.back() == bias->count();
    if (is_layer && has_row_bias) return dense(builder, a, b, bias);
    const Value product =
        is_layer ? dense(builder, a, b, std::nullopt) : stacked_product(builder, a, b);
    return bias ? binary(builder, Arithmetic::Add, product, *bias) : product;
}

}  // namespace convscope::onnx_import
