#pragma once

#include <optional>

#include "engine/graph/graph.hpp"

namespace convscope {

/// The kernel problem for `batch` independent copies of a node, given the stored shapes of its
/// first input and its output. None if the node only reshapes, or its output is empty.
std::optional<kernels::Problem> lower(const Node& node, const Shape& input, const Shape& output,
                                      int batch);

std::optional<kernels::Problem> lower(const Graph& graph, const Node& node, int batch);

}  // namespace convscope
