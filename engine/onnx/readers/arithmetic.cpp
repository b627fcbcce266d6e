// Broadcasting arithmetic, reductions and casts.
#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

Value combine_all(const NodeReader& node, Arithmetic arithmetic) {
    Value result = real_input(node);
    for (int i = 1; i < node.input_count(); ++i) {
        result = binary(node.builder(), arithmetic, result, node.input(i));
    }
    return result;
}

Reader chain(Arithmetic arithmetic) {
    return single([=](const NodeReader& node) { return combine_all(node, arithmetic); });
}

Reader pair(Arithmetic arithmetic) {
    return single([=](const NodeReader& node) {
        if (!node.input(0).is_float) real_input(node, 1);
        return binary(node.builder(), arithmetic, real_input(node), node.input(1));
    });
}

Value read_mean(const NodeReader& node) {
    return unary(node.builder(), combine_all(node, Arithmetic::Add),
                 {Function::Linear, 1.0F / node.input_count()});
}

Reader reduction(Reduction kind) {
    return single([=](const NodeReader& node) {
        const Value& input = real_input(node);
        Shape axes = node.list("axes", 1).value_or(Shape{});
        if (axes.empty() && !node.flag("noop_with_empty_axes")) axes = counting(0, input.rank());
        return reduce(node.builder(), input, kind, resolve_axes(axes, input.rank()),
                      node.flag("keepdims", true));
    });
}

/// Every type is held as float32, so only a cast to whole numbers changes values.
Value cast(Builder& builder, Value value, bool to_float) {
    if (!to_float && value.is_float) value = unary(builder, value, {Function::Truncate});
    value.is_float = value.constant.is_float = to_float;
    if (to_float) value.constant.integers.reset();
    if (!to_float && value.is_constant())
        return Value::of_integers(value.shape, value.constant.as_integers());
    return value;
}

Value read_cast(const NodeReader& node) {
    Builder& builder = node.builder();
    const auto type = static_cast<int>(node.integer("to", 0));
    const bool to_float = element_type_of(type).kind == ElementKind::Float;
    if (type != kBoolType) return cast(builder, node.input(0), to_float);
    Value truth = unary(builder, unary(builder, node.input(0), {Function::Sign}), {Function::Abs});
    truth.is_float = false;
    return cast(builder, truth, false);
}

Value read_cast_like(const NodeReader& node) {
    return cast(node.builder(), node.input(0), node.input(1).is_float);
}

}  // namespace

Readers arithmetic_readers() {
    return {
        {"Add", pair(Arithmetic::Add)},
        {"Cast", single(read_cast)},
        {"CastLike", single(read_cast_like)},
        {"Div", pair(Arithmetic::Div)},
        {"Max", chain(Arithmetic::Max)},
        {"Mean", single(read_mean)},
        {"Min", chain(Arithmetic::Min)},
        {"Mul", pair(Arithmetic::Mul)},
        {"PRelu", pair(Arithmetic::PRelu)},
        {"Pow", pair(Arithmetic::Pow)},
        {"ReduceL1", reduction(Reduction::L1)},
        {"ReduceL2", reduction(Reduction::L2)},
        {"ReduceLogSum", reduction(Reduction::LogSum)},
        {"ReduceLogSumExp", reduction(Reduction::LogSumExp)},
        {"ReduceMax", reduction(Reduction::Max)},
        {"ReduceMean", reduction(Reduction::Mean)},
        {"ReduceMin", reduction(Reduction::Min)},
        {"ReduceProd", reduction(Reduction::Product)},
        {"ReduceSum", reduction(Reduction::Sum)},
        {"ReduceSumSquare", reduction(Reduction::SumSquare)},
        {"Sub", pair(Arithmetic::Sub)},
        {"Sum", chain(Arithmetic::Add)},
    };
}

}  // namespace convscope::onnx_import
