// Broadcasting arithmetic, reductions and casts.
#include <cmath>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

Value combine_all(const NodeReader& node, Arithmetic arithmetic) {
    Value result = node.input(0);
    for (int i = 1; i < node.input_count(); ++i)
        result = binary(node.builder(), arithmetic, result, node.input(i));
    return result;
}

Reader chain(Arithmetic arithmetic) {
    return single([=](const NodeReader& node) { return combine_all(node, arithmetic); });
}

Reader pair(Arithmetic arithmetic) {
    return single([=](const NodeReader& node) {
        // A power that is off by a rounding would be truncated to the wrong integer.
        if (arithmetic == Arithmetic::Pow && !real_input(node).is_float()) real_input(node, 1);
        return within_integer_type(
            node.builder(), binary(node.builder(), arithmetic, node.input(0), node.input(1)));
    });
}

Value read_mod(const NodeReader& node) {
    return binary(node.builder(), node.flag("fmod") ? Arithmetic::FMod : Arithmetic::Mod,
                  node.input(0), node.input(1));
}

Value read_mean(const NodeReader& node) {
    return unary(node.builder(), combine_all(node, Arithmetic::Add),
                 {Function::Linear, 1.0F / node.input_count()});
}

Reader reduction(Reduction kind) {
    return single([=](const NodeReader& node) {
        const bool only_picks = kind == Reduction::Max || kind == Reduction::Min;
        const bool stays_whole = kind == Reduction::Sum || kind == Reduction::Product;
        const Value& input = only_picks || stays_whole ? node.input(0) : real_input(node);
        Shape axes = node.list("axes", 1).value_or(Shape{});
        if (axes.empty() && !node.flag("noop_with_empty_axes")) axes = counting(0, input.rank());
        const Value result = reduce(node.builder(), input, kind, resolve_axes(axes, input.rank()),
                                    node.flag("keepdims", true));
        return only_picks ? result : within_integer_type(node.builder(), result);
    });
}

Reader index_of(Reduction first, Reduction last) {
    return single([=](const NodeReader& node) {
        const Value& input = node.input(0);
        const int axis = node.axis(0);
        if (input.shape[axis] == 0) throw InputError("there is nothing to choose from");
        if (input.shape[axis] > kLargestExactFloat) throw Unsupported("along so long an axis");
        const Value index = reduce(node.builder(), input.typed(DataType::Float),
                                   node.flag("select_last_index") ? last : first, {axis},
                                   node.flag("keepdims", true));
        return index.typed(DataType::Int64);
    });
}

/// A scan in log2(n) passes: each adds the value 1, 2, 4, ... places before.
Value read_cumulative_sum(const NodeReader& node) {
    const Value& input = node.input(0);
    const int axis = resolve_axis(saturated(node.number(1, 0)), input.rank());
    const auto length = static_cast<int>(table_size({input.shape[axis]}));
    const int back = node.flag("reverse") ? 1 : -1;
    const auto source = [=](std::int64_t i) { return i < length ? i : -1; };
    std::vector<AxisChange> passes;
    if (node.flag("exclusive"))
        passes.push_back(
            AxisChange::picking(axis, length, [&](std::int64_t i) { return source(i + back); }));
    for (int distance = 1; distance < length; distance *= 2) {
        kernels::AxisMap& map = passes.emplace_back(axis).map;
        for (int i = 0; i < length; ++i) {
            map.taps.push_back({i});
            if (source(i + back * distance) >= 0) map.taps.push_back({i + back * distance});
            map.end_output();
        }
    }
    return within_integer_type(node.builder(), resample(node.builder(), input, std::move(passes)));
}

Value cast_to_integer(Builder& builder, const Value& value, DataType type) {
    if (value.is_constant())
        return Value::of_integers(value.shape, value.constant.as_integers(), type);
    const kernels::UnaryOp to = wrap_into(type);
    if (value.is_float()) {
        // ONNX leaves open what becomes of a float beyond the range. Narrow types wrap in practice.
        const bool is_wide = type == DataType::Int32 || type == DataType::Int64;
        return unary(builder, value, is_wide ? kernels::UnaryOp{Function::Truncate} : to)
            .typed(type);
    }
    const kernels::UnaryOp from = wrap_into(value.type);
    const bool fits = value.type == DataType::Bool || (from.low >= to.low && from.high <= to.high);
    return (fits ? value : unary(builder, value, to)).typed(type);
}

Value cast(Builder& builder, const Value& value, DataType type) {
    if (type == value.type) return value;
    const Value real = value.typed(DataType::Float);
    if (type == DataType::Bool)
        return unary(builder, unary(builder, real, {Function::Sign}), {Function::Abs}).typed(type);
    if (type == DataType::Float16 && element_type_of(value.type).bytes > 1)
        return unary(builder, real, {Function::RoundToHalf}).typed(type);
    if (element_type_of(type).kind == ElementKind::Float) return value.typed(type);
    return cast_to_integer(builder, value, type);
}

Value read_cast(const NodeReader& node) {
    return cast(node.builder(), node.input(0), data_type_of(node.integer("to", 0)));
}

Value read_cast_like(const NodeReader& node) {
    return cast(node.builder(), node.input(0), node.input(1).type);
}

}  // namespace

Readers arithmetic_readers() {
    return {
        {"Add", pair(Arithmetic::Add)},
        {"ArgMax", index_of(Reduction::FirstArgMax, Reduction::LastArgMax)},
        {"ArgMin", index_of(Reduction::FirstArgMin, Reduction::LastArgMin)},
        {"Cast", single(read_cast)},
        {"CastLike", single(read_cast_like)},
        {"CumSum", single(read_cumulative_sum)},
        {"Div", pair(Arithmetic::Div)},
        {"Max", chain(Arithmetic::Max)},
        {"Mean", single(read_mean)},
        {"Min", chain(Arithmetic::Min)},
        {"Mod", single(read_mod)},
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
