// Recognises ReLUs and related activations, however an exporter or a quantiser wrote them.
#pragma once

#include <optional>
#include <vector>

#include "engine/graph/graph.hpp"

namespace convscope {

/// A ReLU or one of its smooth, leaky or capped relatives, as one operator or as several.
struct Rectifier {
    TensorId input = 0;
    TensorId output = 0;
    std::vector<TensorId> inner;  ///< The tensors between the two.
    float slope = 1;              ///< The slope for large positive inputs.
};

/// Finds every rectifier, in execution order.
std::vector<Rectifier> rectifiers_of(const Graph& graph);

/// The rectifier whose output is `output`, or null.
const Rectifier* rectifier_ending_at(const std::vector<Rectifier>& rectifiers, TensorId output);

/// The UnaryOp that computes the tensor if it is `function`, and otherwise null.
const kernels::UnaryOp* unary_op_of(const Graph& graph, TensorId tensor,
                                    kernels::Function function);

/// The Quantise operation that computes the tensor, or null if another operator does.
const kernels::UnaryOp* quantiser_of(const Graph& graph, TensorId tensor);

/// The ReLU or Clip that quantisation folded into the quantiser of `levels`, if any. Quantisation
/// tools drop such an activation, since saturating to the integer range has the same effect.
std::optional<kernels::UnaryOp> folded_clip(const Graph& graph, TensorId levels);

/// The quantised tensor, if `tensor` is a quantiser's output or its dequantised copy.
std::optional<TensorId> levels_of(const Graph& graph, TensorId tensor);

/// The tensor that this one is a rounded or quantised copy of; otherwise `tensor` itself.
TensorId before_rounding(const Graph& graph, TensorId tensor);

/// A Binary node's constant operand at the output's value `index`, if it has one.
std::optional<float> constant_operand(const Node& node, int index = 0);

}  // namespace convscope
