// What people are told about a tensor, worked out from the graph alone.
#pragma once

#include <optional>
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

/// Where a map's values lie over the input: value `i` is centred on `first + i * step`, in pixels
/// from the edge.
struct AxisPlacement {
    double first = 0.5;
    double step = 1;
};

struct Placement {
    AxisPlacement y;
    AxisPlacement x;
};

/// None if the tensor's values have no place on the input, as after a dense layer.
std::optional<Placement> placement_on_input(const Graph& graph, TensorId tensor);

/// The graph cut into runs of tensors, each opened by the input or by a layer with weights.
std::vector<std::vector<TensorId>> blocks_of(const Graph& graph);

}  // namespace convscope
