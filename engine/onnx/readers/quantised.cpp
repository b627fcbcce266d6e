// Quantised models run in float32: each operator dequantises its operands, computes, and quantises
// the result. The integers of a quantised tensor are called its levels.
#include <fmt/core.h>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

/// A scale and zero point, per tensor or along `axis`: real = (level - zero) * scale.
struct Grid {
    Value scale;
    Value zero;
    int axis = 1;

    bool is_fixed() const {
        return scale.is_constant() && zero.is_constant() && scale.count() == 1 && zero.count() == 1;
    }
};

/// The scale is input `index` and the zero point the next, if the node has one.
Grid grid_at(const NodeReader& node, int index, int axis = 1) {
    return {node.input(index), node.optional_input(index + 1).value_or(Value::of(0)), axis};
}

float first_of(const Value& value) {
    return value.constant.tensor->values[0];
}

void note_grid(Builder& builder, const Value& levels, const Grid& grid) {
    if (grid.is_fixed())
        builder.set_quantisation(levels, {first_of(grid.scale), first_of(grid.zero)});
}

Value as_real(const Value& value) {
    return value.typed(DataType::Float);
}

Value along(Builder& builder, const Value& part, const Value& whole, int axis) {
    if (part.rank() != 1 || part.count() == 1) return as_real(part);
    Shape shape(whole.rank() - resolve_axis(axis, whole.rank()), 1);
    shape[0] = part.count();
    return reshape(builder, as_real(part), shape);
}

Value dequantise(Builder& builder, const Value& levels, const Grid& grid) {
    if (levels.is_constant()) builder.graph().has_quantised_weights = true;
    const Value real = as_real(levels);
    if (grid.is_fixed())
        return unary(builder, real, {Function::Linear, first_of(grid.scale), first_of(grid.zero)});
    Value centred =
        binary(builder, Arithmetic::Sub, real, along(builder, grid.zero, real, grid.axis));
    if (grid.scale.is_constant() && grid.scale.constant.tensor->values == Floats{1}) return centred;
    return binary(builder, Arithmetic::Mul, centred, along(builder, grid.scale, real, grid.axis));
}

Value quantise(Builder& builder, Value real, const Grid& grid, DataType type) {
    const ElementType element = element_type_of(type);
    if (element.kind == ElementKind::Float || element.bytes > 2) throw Unsupported("to this type");
    real = as_real(real);
    const auto levels = static_cast<float>(1 << (8 * element.bytes));
    const float low = element.kind == ElementKind::Signed ? -levels / 2 : 0;
    kernels::UnaryOp unary_op{Function::Quantise, 1, 0, low, low + levels - 1};
    if (grid.is_fixed()) {
        unary_op.alpha = first_of(grid.scale);
        unary_op.beta = first_of(grid.zero);
    } else {
        // Round before adding the zero point, because ties go to the even integer.
        real = binary(builder, Arithmetic::Div, real, along(builder, grid.scale, real, grid.axis));
        real = unary(builder, real, {Function::Quantise, 1, 0, -2 * levels, 2 * levels});
        real = binary(builder, Arithmetic::Add, real, along(builder, grid.zero, real, grid.axis));
    }
    const Value result = unary(builder, real, unary_op).typed(type);
    note_grid(builder, result, grid);
    return result;
}

/// Quantises by the scale at input `index`, to its zero point's type or else the operand's.
Value quantise_result(const NodeReader& node, const Value& real, int index, int axis = 1) {
    DataType type = node.input(0).type == DataType::Int8 ? DataType::Int8 : DataType::Uint8;
    if (node.has_input(index + 1)) type = node.input(index + 1).type;
    if (const std::int64_t named = node.integer("output_dtype", 0); named != 0) {
        type = data_type_of(named);
    }
    return quantise(node.builder(), real, grid_at(node, index, axis), type);
}

/// Dequantises input `index`, whose scale and zero point are the next two inputs.
Value real_operand(const NodeReader& node, int index, int axis = 1) {
    const Grid grid = grid_at(node, index + 1, axis);
    note_grid(node.builder(), node.input(index), grid);
    return dequantise(node.builder(), node.input(index), grid);
}

int quantised_axis(const NodeReader& node) {
    if (node.integer("block_size", 0) != 0) throw Unsupported("in blocks");
    return static_cast<int>(node.integer("axis", 1));
}

Value read_quantise(const NodeReader& node) {
    return quantise_result(node, node.input(0), 1, quantised_axis(node));
}

Value read_dequantise(const NodeReader& node) {
    const std::int64_t named = node.integer("output_dtype", 0);
    return real_operand(node, 0, quantised_axis(node))
        .typed(named == 0 ? node.input(1).type : data_type_of(named));
}

/// DynamicQuantizeLinear returns the quantised input, its scale and its zero point.
Values read_dynamic_quantise(const NodeReader& node) {
    Builder& builder = node.builder();
    const Value& input = node.input(0);
    const auto extreme = [&](Reduction reduction, Arithmetic with_zero) {
        const std::vector<int> axes = resolve_axes(counting(0, input.rank()), input.rank());
        return binary(builder, with_zero, reduce(builder, input, reduction, axes, false),
                      Value::of(0));
    };
    const Value low = extreme(Reduction::Min, Arithmetic::Min);
    const Value span =
        binary(builder, Arithmetic::Sub, extreme(Reduction::Max, Arithmetic::Max), low);
    // An input of only zeros would otherwise be divided by zero.
    const Value scale =
        binary(builder, Arithmetic::Max, binary(builder, Arithmetic::Div, span, Value::of(255)),
               Value::of(std::numeric_limits<float>::min()));
    const Value zero = quantise(builder, binary(builder, Arithmetic::Div, low, scale),
                                {Value::of(-1), Value::of(0)}, DataType::Uint8);
    return {quantise(builder, input, {scale, zero}, DataType::Uint8), scale, zero};
}

/// Subtracts from input `index` its zero point, which is input `index + 2`.
Value centred(const NodeReader& node, int index, int axis) {
    if (!node.has_input(index + 2)) return as_real(node.input(index));
    return dequantise(node.builder(), node.input(index),
                      {Value::of(1), node.input(index + 2), axis});
}

Value read_conv_integer(const NodeReader& node) {
    const Value input = centred(node, 0, 1);
    return convolve(node, input, centred(node, 1, 0), std::nullopt).typed(DataType::Int32);
}

Value read_matmul_integer(const NodeReader& node) {
    const Value input = centred(node, 0, -2);
    return matmul(node.builder(), input, centred(node, 1, -1)).typed(DataType::Int32);
}

/// Dequantises a bias, whose scale is the product of the two operands' scales.
std::optional<Value> real_bias(const NodeReader& node, int index) {
    if (!node.has_input(index)) return std::nullopt;
    Builder& builder = node.builder();
    return binary(builder, Arithmetic::Mul, as_real(node.input(index)),
                  binary(builder, Arithmetic::Mul, node.input(1), node.input(4)));
}

/// ONNX Runtime's optimiser may have changed the operator's layout to NHWC.
Value on_maps(const NodeReader& node, const std::function<Value(const Value&)>& compute) {
    const Value input = real_operand(node, 0);
    if (!node.flag("channels_last")) return compute(input);
    return with_channels_first(node.builder(), input, compute);
}

Value read_qlinear_conv(const NodeReader& node) {
    const auto convolution = [&](const Value& input) {
        return convolve(node, input, real_operand(node, 3, 0), real_bias(node, 8));
    };
    return quantise_result(node, on_maps(node, convolution), 6);
}

/// Dequantises the weights in input 1, with the scale and zero point at these inputs.
Value real_matrix(const NodeReader& node, int scale, int zero) {
    return dequantise(node.builder(), node.input(1),
                      {node.input(scale), node.optional_input(zero).value_or(Value::of(0)), -1});
}

Value read_dynamic_quantise_matmul(const NodeReader& node) {
    const Values levels = read_dynamic_quantise(node);
    const Value input = dequantise(node.builder(), levels[0], {levels[1], levels[2]});
    return matmul(node.builder(), input, real_matrix(node, 2, 3), node.optional_input(4));
}

Value read_matmul_integer_to_float(const NodeReader& node) {
    const Value input =
        dequantise(node.builder(), node.input(0),
                   {node.input(2), node.optional_input(4).value_or(Value::of(0)), -1});
    return matmul(node.builder(), input, real_matrix(node, 3, 5), node.optional_input(6));
}

Value read_qlinear_matmul(const NodeReader& node) {
    const Value input = real_operand(node, 0, -2);
    return quantise_result(node, matmul(node.builder(), input, real_operand(node, 3, -1)), 6, -1);
}

Value read_qgemm(const NodeReader& node) {
    const Value input = real_operand(node, 0);
    std::optional<Value> bias = real_bias(node, 6);
    if (bias) bias = unary(node.builder(), *bias, {Function::Linear, node.real("alpha", 1)});
    const Value real = gemm(node, input, real_operand(node, 3, node.flag("transB") ? 0 : 1), bias);
    return node.has_input(7) ? quantise_result(node, real, 7) : real;
}

Reader qlinear_pair(Arithmetic arithmetic) {
    return single([=](const NodeReader& node) {
        const Value first = real_operand(node, 0);
        return quantise_result(node,
                               binary(node.builder(), arithmetic, first, real_operand(node, 3)), 6);
    });
}

/// Makes the reader for one of ONNX Runtime's QLinear operators with one operand.
Reader qlinear(Value (*compute)(const NodeReader&, const Value&)) {
    return single([=](const NodeReader& node) {
        return quantise_result(
            node, on_maps(node, [&](const Value& real) { return compute(node, real); }), 3);
    });
}

Value read_qlinear_concat(const NodeReader& node) {
    Values parts{real_operand(node, 2)};
    for (int index = 5; index < node.input_count(); index += 3)
        parts.push_back(real_operand(node, index));
    const int axis = resolve_axis(node.integer("axis", 1), parts[0].rank());
    return quantise_result(node, concat(node.builder(), parts, axis), 0);
}

}  // namespace

Readers quantised_readers() {
    return {
        {"ConvInteger", single(read_conv_integer)},
        {"DequantizeLinear", single(read_dequantise)},
        {"DynamicQuantizeLinear", {read_dynamic_quantise}},
        {"MatMulInteger", single(read_matmul_integer)},
        {"QLinearConv", single(read_qlinear_conv)},
        {"QLinearMatMul", single(read_qlinear_matmul)},
        {"QuantizeLinear", single(read_quantise)},
        {"com.microsoft.DequantizeLinear", single(read_dequantise)},
        {"com.microsoft.DynamicQuantizeMatMul", single(read_dynamic_quantise_matmul)},
        {"com.microsoft.MatMulIntegerToFloat", single(read_matmul_integer_to_float)},
        {"com.microsoft.QGemm", single(read_qgemm)},
        {"com.microsoft.QLinearAdd", qlinear_pair(Arithmetic::Add)},
        {"com.microsoft.QLinearAveragePool", qlinear(average_pool)},
        {"com.microsoft.QLinearConcat", single(read_qlinear_concat)},
        {"com.microsoft.QLinearConv", single(read_qlinear_conv)},
        {"com.microsoft.QLinearGlobalAveragePool",
         qlinear([](const NodeReader& node, const Value& real) {
             return global_pool(node, real, Reduction::Mean);
         })},
        {"com.microsoft.QLinearLeakyRelu", qlinear([](const NodeReader& node, const Value& real) {
             return activate(node, "LeakyRelu", real);
         })},
        {"com.microsoft.QLinearMul", qlinear_pair(Arithmetic::Mul)},
        {"com.microsoft.QLinearSigmoid", qlinear([](const NodeReader& node, const Value& real) {
             return unary(node.builder(), real, {Function::Sigmoid});
         })},
        {"com.microsoft.QLinearSoftmax", qlinear([](const NodeReader& node, const Value& real) {
             return softmax(node, real, node.integer("opset", node.opset()));
         })},
        {"com.microsoft.QuantizeLinear", single(read_quantise)},
    };
}

}  // namespace convscope::onnx_import
