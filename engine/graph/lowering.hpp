#pragma once

#include <optional>

#include "engine/graph/graph.hpp"

namespace convscope {

/// The kernel problem for `batch` independent copies of a node. None if there is nothing to
/// compute: the node only reshapes, or its output is empty.
std::optional<kernels::Problem> lower(const Graph& graph, const Node& node, int batch);

}  // namespace convscope
