// Infers the input's range and channel order from the scaling that a graph starts with.
#pragma once

#include "engine/model/card/settings.hpp"

namespace convscope {

/// Returns a preset, and perhaps a channel order, if only one suits the graph's input scaling.
ModelSettings proven_by_scaling(const Graph& graph);

}  // namespace convscope
