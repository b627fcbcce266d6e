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

/// Whether a convolution or dense layer precedes the tensor. If not, it is part of preprocessing.
bool follows_filters(const Graph& graph, TensorId tensor);

/// For each tensor, whether it depends on the input, and not only on inputs that are held.
std::vector<bool> following_input(const Graph& graph);

/// The chain of tensors that share this one's channels, in order: conv, ReLU, pool, LCN.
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

/// The receptive field of the node's output in `input`. None for an operand that is broadcast.
std::optional<ReceptiveFieldMap> field_map_on(const Graph& graph, const Node& node, TensorId input);

/// Where the tensor's values lie on the input. None if it is not spatial, as after a dense layer.
std::optional<Placement> placement_on_input(const Graph& graph, TensorId tensor);

/// Whether the tensor holds feature maps of the input, or tokens that fold into such.
bool has_maps(const Graph& graph, TensorId tensor);

/// Splits the graph into blocks, each starting at the input, a convolution or a dense layer.
std::vector<std::vector<TensorId>> blocks_of(const Graph& graph);

}  // namespace convscope
