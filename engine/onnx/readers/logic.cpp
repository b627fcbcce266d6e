// Comparisons and masks. A boolean is held as 0 or 1.
#include <cmath>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

Value as_truth(const Value& value) {
    if (value.is_constant())
        return Value::of_integers(value.shape, value.constant.as_integers(), DataType::Bool);
    return value.typed(DataType::Bool);
}

Reader truth_of(Arithmetic arithmetic, bool is_swapped = false) {
    return single([=](const NodeReader& node) {
        return as_truth(binary(node.builder(), arithmetic, node.input(is_swapped ? 1 : 0),
                               node.input(is_swapped ? 0 : 1)));
    });
}

Value negation_of(Builder& builder, const Value& truth) {
    return as_truth(unary(builder, truth, {Function::Linear, -1, 1}));
}

Value read_not(const NodeReader& node) {
    return negation_of(node.builder(), node.input(0));
}

Value read_xor(const NodeReader& node) {
    return negation_of(node.builder(),
                       binary(node.builder(), Arithmetic::Equal, node.input(0), node.input(1)));
}

Value read_is_nan(const NodeReader& node) {
    return as_truth(unary(node.builder(), node.input(0), {Function::IsNan}));
}

Value read_is_inf(const NodeReader& node) {
    const auto equals = [&](const char* attribute, float infinity) {
        return binary(node.builder(), Arithmetic::Equal, node.input(0),
                      Value::of(node.flag(attribute, true) ? infinity : NAN));
    };
    const Value above = equals("detect_positive", INFINITY);
    return as_truth(
        binary(node.builder(), Arithmetic::Max, above, equals("detect_negative", -INFINITY)));
}

Value read_where(const NodeReader& node) {
    return where(node.builder(), node.input(0), node.input(1), node.input(2));
}

Value read_trilu(const NodeReader& node) {
    const Value& input = node.input(0);
    if (input.rank() < 2) throw InputError("it needs matrices");
    const Shape shape(input.shape.end() - 2, input.shape.end());
    const std::int64_t diagonal = saturated(node.number(1, 0));
    const bool is_upper = node.flag("upper", true);
    Shape mask(table_size(shape));
    for (std::int64_t i = 0; i < std::ssize(mask); ++i) {
        const std::int64_t above = i % shape[1] - i / shape[1];
        const bool is_kept = is_upper ? above >= diagonal : above <= diagonal;
        mask[i] = is_kept ? 1 : 0;
    }
    return binary(node.builder(), Arithmetic::KeepIf, input, Value::of_integers(shape, mask));
}

/// Whether each of `indices`, which has size 1 along `axis`, names that place among `count`.
Value is_place(Builder& builder, const Value& indices, int axis, std::int64_t count) {
    Shape shape(indices.rank(), 1);
    shape[axis] = table_size({count});
    return binary(builder, Arithmetic::Equal, indices,
                  Value::of_integers(shape, counting(0, count)));
}

Value read_one_hot(const NodeReader& node) {
    Builder& builder = node.builder();
    const Shape depth = node.constant_integers(1);
    if (depth.size() != 1 || depth[0] < 1 || node.input(2).shape != Shape{2})
        throw InputError("it needs one depth and two values");
    const int axis = resolve_axis(node.integer("axis", -1), node.input(0).rank() + 1);
    Shape shape = node.input(0).shape;
    shape.insert(shape.begin() + axis, 1);
    const Value given =
        unary(builder, reshape(builder, node.input(0).typed(DataType::Float), shape),
              {Function::Truncate});
    const Value wraps = binary(builder, Arithmetic::KeepIf, Value::of(static_cast<float>(depth[0])),
                               binary(builder, Arithmetic::Less, given, Value::of(0)));
    const Value is_on =
        is_place(builder, binary(builder, Arithmetic::Add, given, wraps), axis, depth[0]);
    const Value on = slice(builder, node.input(2), 0, 1, 1);
    return where(builder, is_on, on, slice(builder, node.input(2), 0, 0, 1));
}

Value read_hardmax(const NodeReader& node) {
    if (node.opset() < 13) throw Unsupported("before opset 13");
    const int axis = node.axis(-1);
    const Value winner =
        reduce(node.builder(), node.input(0), Reduction::FirstArgMax, {axis}, true);
    return is_place(node.builder(), winner, axis, node.input(0).shape[axis]);
}

}  // namespace

Readers logic_readers() {
    return {
        {"And", truth_of(Arithmetic::Min)},
        {"Equal", truth_of(Arithmetic::Equal)},
        {"Greater", truth_of(Arithmetic::Less, true)},
        {"GreaterOrEqual", truth_of(Arithmetic::LessOrEqual, true)},
        {"Hardmax", single(read_hardmax)},
        {"IsInf", single(read_is_inf)},
        {"IsNaN", single(read_is_nan)},
        {"Less", truth_of(Arithmetic::Less)},
        {"LessOrEqual", truth_of(Arithmetic::LessOrEqual)},
        {"Not", single(read_not)},
        {"OneHot", single(read_one_hot)},
        {"Or", truth_of(Arithmetic::Max)},
        {"Trilu", single(read_trilu)},
        {"Where", single(read_where)},
        {"Xor", single(read_xor)},
    };
}

}  // namespace convscope::onnx_import
