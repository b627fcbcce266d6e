// The layer that a method is about, unless one is named.
#pragma once

#include <optional>
#include <vector>

#include "engine/graph/graph.hpp"

namespace convscope {

struct LastMaps {
    /// In running order. Several if none of them holds all that the scores are made from.
    std::vector<TensorId> layers;
    /// A layer of tokens that lies between those and the scores, as in a transformer.
    std::optional<TensorId> tokens;
};

/// The last maps that feed `scores`, before they are pooled. Where the scores are maps themselves,
/// or a detector's rows, those that the last convolution reads.
LastMaps last_maps_before(const Graph& graph, TensorId scores);

/// The maps of which these are a pooled or contrast-normalised copy; or else themselves.
TensorId before_pooling(const Graph& graph, TensorId maps);

}  // namespace convscope
