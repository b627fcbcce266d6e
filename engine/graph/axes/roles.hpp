// What a tensor's axes are, where its shape alone cannot tell.
#pragma once

#include "engine/graph/graph.hpp"

namespace convscope {

/// Marks the depth of a 3-D network's volumes, and the time of a 1-D network's signals.
void mark_volumes_and_signals(Graph& graph);

/// Follows feature maps as they become a transformer's tokens, and gives those their TokenGrid.
void mark_tokens(Graph& graph);

}  // namespace convscope
