#include <limits>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Activation {
    kernels::UnaryOp usual;  ///< With ONNX's defaults.
    const char* beta_name = "beta";
};

/// The functions of one value that have no setting but `alpha` and `beta`.
const std::map<std::string, Activation>& activations() {
    using enum Function;
    static const std::map<std::string, Activation> all{
        {"Abs", {{Abs}}},
        {"Acos", {{Acos}}},
        {"Asin", {{Asin}}},
        {"Atan", {{Atan}}},
        {"Ceil", {{Ceil}}},
        {"Celu", {{Celu}}},
        {"Cos", {{Cos}}},
        {"Elu", {{Elu, 1, 1}}},
        {"Erf", {{Erf}}},
        {"Exp", {{Exp}}},
        {"Floor", {{Floor}}},
        {"HardSigmoid", {{HardSigmoid, 0.2F, 0.5F}}},
        {"HardSwish", {{HardSwish}}},
        {"LeakyRelu", {{LeakyRelu, 0.01F}}},
        {"Log", {{Log}}},
        {"Mish", {{Mish}}},
        {"Reciprocal", {{Reciprocal}}},
        {"Round", {{Round}}},
        {"ScaledTanh", {{ScaledTanh, 1, 1}}},
        {"Selu", {{Elu, 1.6732632F, 1.050701F}, "gamma"}},
        {"Sigmoid", {{Sigmoid}}},
        {"Sign", {{Sign}}},
        {"Sin", {{Sin}}},
        {"Softplus", {{Softplus}}},
        {"Softsign", {{Softsign}}},
        {"Sqrt", {{Sqrt}}},
        {"Swish", {{Swish}}},
        {"Tan", {{Tan}}},
        {"Tanh", {{Tanh}}},
        {"ThresholdedRelu", {{ThresholdedRelu}}},
        {"com.microsoft.Gelu", {{Gelu}}},
        {"com.microsoft.QuickGelu", {{Swish, 1.702F}}},
        {"convscope.ScaledTanh", {{ScaledTanh, 1, 1}}},
    };
    return all;
}

Reader by_type(const std::string& type) {
    const bool stays_whole = type == "Abs" || type == "Sign";
    return single([=](const NodeReader& node) {
        return activate(node, type, stays_whole ? node.input(0) : real_input(node));
    });
}

/// alpha * ln(1 + exp(beta * x))
Value parametric_softplus(Builder& builder, const Value& value, float alpha, float beta) {
    const Value stretched = unary(builder, value, {Function::Linear, beta});
    return unary(builder, unary(builder, stretched, {Function::Softplus}),
                 {Function::Linear, alpha});
}

Value read_affine(const NodeReader& node) {
    const Value scaled =
        unary(node.builder(), real_input(node), {Function::Linear, node.real("alpha", 1)});
    return binary(node.builder(), Arithmetic::Add, scaled, Value::of(node.real("beta", 0)));
}

Value read_scale(const NodeReader& node) {
    return unary(node.builder(), real_input(node), {Function::Linear, node.real("scale", 1)});
}

Value read_relu(const NodeReader& node) {
    return activate(node, "Relu", node.input(0));
}

Value read_clip(const NodeReader& node) {
    const auto is_computed = [&](int i) {
        return node.has_input(i) && !node.input(i).is_constant();
    };
    if (is_computed(1) || is_computed(2)) {
        Value value = node.input(0);
        if (node.has_input(1))
            value = binary(node.builder(), Arithmetic::Max, value, node.input(1));
        return node.has_input(2) ? binary(node.builder(), Arithmetic::Min, value, node.input(2))
                                 : value;
    }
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
    const Value& input = node.input(0);
    if (input.is_float()) return unary(node.builder(), input, {Function::Linear, -1});
    return within_integer_type(node.builder(), binary(node.builder(), Arithmetic::Mul, input,
                                                      Value::of_integers({}, {-1})));
}

Reader softmax_reader(bool is_log) {
    return single([is_log](const NodeReader& node) {
        return softmax(node, node.input(0), node.opset(), is_log);
    });
}

}  // namespace

Value activate(const NodeReader& node, const std::string& type, const Value& input,
               const std::string& prefix) {
    Builder& builder = node.builder();
    const auto setting = [&](const char* name, float usual) {
        return node.real(prefix + name, usual);
    };
    if (type == "Relu") return builder.add(op::Relu{}, {input}, input);
    if (type == "ParametricSoftplus")
        return parametric_softplus(builder, input, setting("alpha", 1), setting("beta", 1));
    const auto found = activations().find(type);
    if (found == activations().end()) throw Unsupported("with " + type);
    const auto& [usual, beta_name] = found->second;
    return unary(builder, input,
                 {usual.function, setting("alpha", usual.alpha), setting(beta_name, usual.beta)});
}

Value softmax(const NodeReader& node, Value input, std::int64_t opset, bool is_log) {
    // Before opset 13, softmax runs over all the axes from `axis` on, flattened into one.
    const bool is_one_axis = opset >= 13;
    const int axis = node.axis(is_one_axis || input.rank() == 1 ? -1 : 1);
    const kernels::Rows rows =
        rows_of(node.builder(), input, axis, is_one_axis ? axis + 1 : input.rank());
    return node.builder().add(op::Softmax{rows.outer, rows.length, rows.inner, is_log}, {input},
                              input);
}

Readers activation_readers() {
    Readers readers{
        {"Affine", single(read_affine)},    {"Clip", single(read_clip)},
        {"Gelu", single(read_gelu)},        {"LogSoftmax", softmax_reader(true)},
        {"Neg", single(read_neg)},          {"ParametricSoftplus", by_type("ParametricSoftplus")},
        {"Relu", single(read_relu)},        {"Scale", single(read_scale)},
        {"Softmax", softmax_reader(false)},
    };
    for (const auto& [type, activation] : activations()) readers[type] = by_type(type);
    return readers;
}

}  // namespace convscope::onnx_import
