#pragma once

#include "engine/graph/graph.hpp"

namespace convscope {

/// One stored value.
struct Place {
    TensorId tensor = 0;
    int index = 0;
};

/// Follows a value back through whatever only moves, picks or reshapes it one for one, such as a
/// sigmoid, to the layer that computed it. `read` is asked where the way depends on the values.
Place origin_of(const Graph& graph, Place place, const ReadTensor& read);

}  // namespace convscope
