#include <limits>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// The defaults are used unless the node has attributes of these names.
Reader curve(Function function, float alpha = 1, float beta = 0, const char* beta_name = "beta") {
    return single([=](const NodeReader& node) {
        return unary(node.builder(), real_input(node),
                     {function, node.real("alpha", alpha), node.real(beta_name, beta)});
    });
}

Value read_relu(const NodeReader& node) {
    return node.builder().add(op::Relu{}, {node.input(0)}, node.input(0));
}

Value read_clip(const NodeReader& node) {
    return unary(node.builder(), node.input(0),
                 {.function = Function::Clip,
                  .low = node.number(1, node.real("min", -kInfinity)),
                  .high = node.number(2, node.real("max", kInfinity))});
}

Value read_gelu(const NodeReader& node) {
    const bool is_rough = node.text("approximate", "none") == "tanh";
    return unary(node.builder(), node.input(0), {is_rough ? Function::GeluTanh : Function::Gelu});
}

Value read_neg(const NodeReader& node) {
    const Value& input = real_input(node);
    if (input.is_float) return unary(node.builder(), input, {Function::Linear, -1});
    return binary(node.builder(), Arithmetic::Mul, input, Value::of_integers({}, {-1}));
}

Reader softmax(bool is_log) {
    return single([is_log](const NodeReader& node) {
        // Before opset 13 the axis cuts the tensor in two, and all that follows it is one row.
        const bool is_one_axis = node.opset() >= 13;
        Value input = node.input(0);
        const int axis = node.axis(is_one_axis || input.rank() == 1 ? -1 : 1);
        const kernels::Rows rows =
            rows_of(node.builder(), input, axis, is_one_axis ? axis + 1 : input.rank());
        return node.builder().add(op::Softmax{rows.outer, rows.length, rows.inner, is_log}, {input},
                                  input);
    });
}

}  // namespace

Readers activation_readers() {
    using enum Function;
    return {
        {"Abs", curve(Abs)},
        {"Ceil", curve(Ceil)},
        {"Celu", curve(Celu)},
        {"Clip", single(read_clip)},
        {"Cos", curve(Cos)},
        {"Elu", curve(Elu, 1, 1)},
        {"Erf", curve(Erf)},
        {"Exp", curve(Exp)},
        {"Floor", curve(Floor)},
        {"Gelu", single(read_gelu)},
        {"HardSigmoid", curve(HardSigmoid, 0.2F, 0.5F)},
        {"HardSwish", curve(HardSwish)},
        {"LeakyRelu", curve(LeakyRelu, 0.01F)},
        {"Log", curve(Log)},
        {"LogSoftmax", softmax(true)},
        {"Mish", curve(Mish)},
        {"Neg", single(read_neg)},
        {"Reciprocal", curve(Reciprocal)},
        {"Relu", single(read_relu)},
        {"Round", curve(Round)},
        {"convscope.ScaledTanh", curve(ScaledTanh, 1, 1)},
        {"Selu", curve(Elu, 1.6732632F, 1.050701F, "gamma")},
        {"Sigmoid", curve(Sigmoid)},
        {"Sign", curve(Sign)},
        {"Sin", curve(Sin)},
        {"Softmax", softmax(false)},
        {"Softplus", curve(Softplus)},
        {"Softsign", curve(Softsign)},
        {"Sqrt", curve(Sqrt)},
        {"Swish", curve(Swish)},
        {"Tanh", curve(Tanh)},
        {"ThresholdedRelu", curve(ThresholdedRelu)},
    };
}

}  // namespace convscope::onnx_import
