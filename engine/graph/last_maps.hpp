// The default layer for explanation methods: the last feature maps before the scores.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/graph/graph.hpp"

namespace convscope {

struct LastMaps {
    /// The layers in execution order. There are several if parallel branches feed the scores.
    std::vector<TensorId> layers;
    /// A layer of tokens that lies between those and the scores, and has no grid.
    std::optional<TensorId> tokens;
};

/// The last feature maps that feed `scores`, before pooling. If the scores are maps themselves, or
/// a detector's rows, these are the last convolution's input.
LastMaps last_maps_before(const Graph& graph, TensorId scores);

/// The last maps or tokens through which all of `ends` depend on the input, before some layer with
/// weights. Where a class token gathers the result, they are what the last attention reads.
std::optional<TensorId> last_shared_maps(const Graph& graph, std::span<const TensorId> ends);

/// The feature maps before any pooling or LCN that produced `maps`; otherwise `maps` itself.
TensorId before_pooling(const Graph& graph, TensorId maps);

}  // namespace convscope
