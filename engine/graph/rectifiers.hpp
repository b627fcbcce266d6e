// What counts as a ReLU, however an exporter or a quantiser wrote it.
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
    float slope = 1;              ///< Where it is on.
};

/// In running order.
std::vector<Rectifier> rectifiers_of(const Graph& graph);

/// Null unless one of them ends at `output`.
const Rectifier* rectifier_ending_at(const std::vector<Rectifier>& rectifiers, TensorId output);

/// Null unless the tensor is made by this function.
const kernels::UnaryOp* unary_op_of(const Graph& graph, TensorId tensor,
                                    kernels::Function function);

/// Null unless the tensor is made by rounding to levels.
const kernels::UnaryOp* quantiser_of(const Graph& graph, TensorId tensor);

/// The Clip that the float network had where the quantised one only rounds to `levels`. A quantiser
/// drops a ReLU or a Clip, and lets the range of the levels do its work.
std::optional<kernels::UnaryOp> folded_clip(const Graph& graph, TensorId levels);

/// The quantiser's output, if the tensor is that or its real values.
std::optional<TensorId> levels_of(const Graph& graph, TensorId tensor);

/// The tensor of which this one is a rounded copy, in the same order; or else itself.
TensorId before_rounding(const Graph& graph, TensorId tensor);

/// A Binary node's constant operand at the output's value `index`, if it has one.
std::optional<float> constant_operand(const Node& node, int index = 0);

}  // namespace convscope
