// How tensors relate to each other and to the input, worked out from the graph alone.
#pragma once

#include <optional>
#include <vector>

#include "engine/graph/graph.hpp"

namespace convscope {

/// Whether the node's output can be negative, given its inputs' `is_signed`.
bool can_be_negative(const Graph& graph, const Node& node);

/// Whether the operator is a ReLU or one of its smooth or capped relatives.
bool is_rectifier(const Operator& op);

/// Whether a layer with filters comes before the tensor. If not, it belongs to the preprocessing.
bool follows_filters(const Graph& graph, TensorId tensor);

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

/// How the node's output lies over `input`. None for an operand that is spread over the output.
std::optional<ReceptiveFieldMap> field_map_on(const Graph& graph, const Node& node, TensorId input);

/// None if the tensor's values have no place on the input, as after a dense layer.
std::optional<Placement> placement_on_input(const Graph& graph, TensorId tensor);

/// Whether the tensor is a stack of maps of the input, and not a vector or rows of tokens.
bool has_maps(const Graph& graph, TensorId tensor);

/// The graph cut into runs of tensors, each opened by the input or by a layer with filters.
std::vector<std::vector<TensorId>> blocks_of(const Graph& graph);

}  // namespace convscope
