// The attention layers whose keys lie on the picture.
#pragma once

#include "engine/graph/graph.hpp"

namespace convscope {

struct AttentionLayer {
    TensorId weights = 0;  ///< The softmax's output, [head][query][key].
    int heads = 1;
    int queries = 1;
    int keys = 1;
    TokenGrid key_grid;
    std::optional<TokenGrid> query_grid;  ///< None for learned queries, such as DETR's.

    bool is_self_attention() const { return query_grid == key_grid && queries == keys; }
};

/// In running order. Attention within windows, as in Swin, is not among them.
std::vector<AttentionLayer> attention_layers_of(const Graph& graph);

}  // namespace convscope
