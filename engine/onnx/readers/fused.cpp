// ONNX Runtime's fused operators, each of which is decomposed into its parts again.
#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

Value plus_input(const NodeReader& node, const Value& value, int index) {
    if (!node.has_input(index)) return value;
    return binary(node.builder(), Arithmetic::Add, value, node.input(index));
}

Value activate_conv(const NodeReader& node, const Value& sums) {
    const std::string type = node.text("activation", "");
    if (type.empty()) return sums;
    Builder& builder = node.builder();
    builder.continue_as(type);
    const Floats settings = node.reals("activation_params");
    const auto setting = [&](std::size_t index) {
        if (index < settings.size()) return settings[index];
        throw InputError(fmt::format("its {} has too few activation_params", type));
    };
    if (type == "LeakyRelu") return unary(builder, sums, {Function::LeakyRelu, setting(0)});
    if (type == "HardSigmoid")
        return unary(builder, sums, {Function::HardSigmoid, setting(0), setting(1)});
    if (type == "Clip")
        return unary(builder, sums,
                     {.function = Function::Clip, .low = setting(0), .high = setting(1)});
    if (!settings.empty() && type != "HardSwish") throw Unsupported("with " + type);
    return activate(node, type, sums);
}

/// The fourth input is a skip connection, which is added before the activation.
Value read_fused_conv(const NodeReader& node) {
    const Value sums = convolve(node, node.input(0), node.input(1), node.optional_input(2));
    return activate_conv(node, plus_input(node, sums, 3));
}

Value read_fused_gemm(const NodeReader& node) {
    Value sums = gemm(node, real_input(node), node.input(1), node.optional_input(2));
    const std::string type = node.text("activation", "");
    if (type.empty()) return sums;
    node.builder().continue_as(type);
    return activate(node, type, sums, "activation_");
}

/// "transBatch" moves the first axis to just before the last, and "trans" then swaps those two.
Value matmul_operand(const NodeReader& node, int index, const std::string& letter) {
    const Value& operand = real_input(node, index);
    if (operand.rank() < 2) return operand;
    Shape order = counting(0, operand.rank());
    if (node.flag("transBatch" + letter))
        std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (node.flag("trans" + letter)) std::swap(order.end()[-2], order.back());
    return std::ranges::is_sorted(order) ? operand : transpose(node.builder(), operand, order);
}

Value read_fused_matmul(const NodeReader& node) {
    const Value left = matmul_operand(node, 0, "A");
    const Value product = matmul(node.builder(), left, matmul_operand(node, 1, "B"));
    const float alpha = node.real("alpha", 1);
    return alpha == 1 ? product : unary(node.builder(), product, {Function::Linear, alpha});
}

Reader gelu_after_bias(Function function) {
    return single([=](const NodeReader& node) {
        const Value sums = plus_input(node, real_input(node), 1);
        node.builder().continue_as("Gelu");
        return unary(node.builder(), sums, {function});
    });
}

/// The inputs are x, the skip connection, the gain and bias of the norm, and a bias for x.
Values read_skip_layer_norm(const NodeReader& node) {
    if (node.wants_output(1) || node.wants_output(2)) throw Unsupported("with its statistics");
    const Value sums = plus_input(node, plus_input(node, real_input(node), 1), 4);
    node.builder().continue_as("LayerNormalization");
    const Value result =
        layer_norm(node.builder(), sums, resolve_axis(-1, sums.rank()),
                   node.real("epsilon", 1e-12F), node.input(2), node.optional_input(3));
    if (!node.wants_output(3)) return {result};
    return {result, Value::of(0), Value::of(0), sums};
}

}  // namespace

Readers fused_readers() {
    return {
        {"com.microsoft.BiasGelu", gelu_after_bias(Function::Gelu)},
        {"com.microsoft.FastGelu", gelu_after_bias(Function::GeluTanh)},
        {"com.microsoft.FusedConv", single(read_fused_conv)},
        {"com.microsoft.FusedGemm", single(read_fused_gemm)},
        {"com.microsoft.FusedMatMul", single(read_fused_matmul)},
        {"com.microsoft.SkipLayerNormalization", {read_skip_layer_norm}},
    };
}

}  // namespace convscope::onnx_import
