#include "engine/graph/axes/attention_layers.hpp"

#include <algorithm>

namespace convscope {
namespace {

/// The nearest tokens before `tensor`, if there are `count` of them.
std::optional<TokenGrid> grid_before(const Graph& graph, TensorId tensor, int count) {
    for (const Node* node = graph.producer(tensor); node; node = graph.producer(tensor)) {
        const TensorDesc& info = graph.tensors[tensor];
        if (info.tokens) return info.order().positions == count ? info.tokens : std::nullopt;
        if (has_filters(node->op) || is_one_of<op::Product, op::Constant>(node->op)) break;
        tensor = std::ranges::max(node->inputs);
    }
    return std::nullopt;
}

/// The product of queries and keys, before any scale, bias or mask.
const Node* product_before(const Graph& graph, TensorId scores) {
    const std::int64_t count = graph.tensors[scores].count();
    for (const Node* node = graph.producer(scores); node; node = graph.producer(scores)) {
        if (is_one_of<op::Product>(node->op)) return node;
        const auto input = std::ranges::find(node->inputs, count,
                                             [&](TensorId t) { return graph.tensors[t].count(); });
        if (!is_one_of<op::Reshape, op::Unary, op::Binary>(node->op) || input == node->inputs.end())
            break;
        scores = *input;
    }
    return nullptr;
}

}  // namespace

std::vector<AttentionLayer> attention_layers_of(const Graph& graph) {
    std::vector<AttentionLayer> layers;
    for (const Node& node : graph.nodes) {
        const auto* softmax = std::get_if<op::Softmax>(&node.op);
        if (softmax == nullptr || softmax->inner != 1 || softmax->is_log) continue;
        const Node* scores = product_before(graph, node.inputs[0]);
        if (scores == nullptr || scores->constants[1]) continue;
        const auto& product = std::get<op::Product>(scores->op);
        const std::optional<TokenGrid> keys =
            grid_before(graph, scores->inputs.back(), product.columns);
        if (!keys || softmax->classes != product.columns) continue;
        layers.push_back({node.output, product.count, product.rows, product.columns, *keys,
                          scores->constants[0]
                              ? std::nullopt
                              : grid_before(graph, scores->inputs[0], product.rows)});
    }
    return layers;
}

}  // namespace convscope
