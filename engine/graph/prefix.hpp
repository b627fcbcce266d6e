#pragma once

#include <memory>

#include "engine/graph/graph.hpp"

namespace convscope {

/// The graph as far as `last`, which becomes its output. Tensors keep their ids, and weights are
/// shared.
std::shared_ptr<const Graph> graph_up_to(const Graph& graph, TensorId last);

}  // namespace convscope
