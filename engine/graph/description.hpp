// What people are told about a tensor, worked out from the graph alone.
#pragma once

#include <string>
#include <vector>

#include "engine/graph/graph.hpp"

namespace convscope {

/// "Convolution", "ReLU" and so on.
std::string operator_title(const Graph& graph, TensorId tensor);

/// One sentence on what the layer does, with its own sizes.
std::string operator_sentence(const Graph& graph, TensorId tensor);

/// Whether the tensor's values can be negative, whatever the input.
bool is_signed(const Graph& graph, TensorId tensor);

/// The tensors in which a channel is the same feature, in order: conv, ReLU, pool, LCN.
std::vector<TensorId> stages_of(const Graph& graph, TensorId tensor);

/// The graph cut into runs of tensors, each opened by the input or by a layer with weights.
std::vector<std::vector<TensorId>> blocks_of(const Graph& graph);

}  // namespace convscope
