// What a graph proves about its pictures by the way in which it starts.
#pragma once

#include "engine/model/card/settings.hpp"

namespace convscope {

/// A preset, and perhaps an order, if the graph scales its input in a way that suits only one.
ModelSettings proven_by_scaling(const Graph& graph);

}  // namespace convscope
