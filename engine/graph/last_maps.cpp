#include "engine/graph/last_maps.hpp"

#include <algorithm>
#include <set>

#include "engine/graph/rectifiers.hpp"
#include "engine/graph/structure.hpp"

namespace convscope {
namespace {

bool is_pooling(const Graph& graph, const Node& node) {
    const MapLayout before = graph.tensors[node.inputs[0]].layout();
    const MapLayout after = graph.tensors[node.output].layout();
    if (before.channels != after.channels) return false;
    return is_one_of<op::MaxPool, op::Lcn, op::Lrn>(node.op) ||
           (is_one_of<op::Resample>(node.op) && node.type.ends_with("Pool"));
}

/// Whether the node gives the same maps under another name, rounded or padded.
bool is_copy(const Graph& graph, const Node& node) {
    if (node.type == "Pad" || node.type == "Cast" || node.type == "DequantizeLinear") return true;
    if (quantiser_of(graph, node.output) != nullptr) return !folded_clip(graph, node.output);
    return (is_one_of<op::Reshape>(node.op) ||
            before_rounding(graph, node.output) != node.output) &&
           graph.tensors[node.inputs[0]].layout() == graph.tensors[node.output].layout();
}

/// Generalised-mean pooling is the mean of a power, taken after a clip has kept it from zero.
TensorId before_power(const Graph& graph, TensorId maps) {
    const auto* binary = graph.made_by<op::Binary>(maps);
    if (binary == nullptr || binary->arithmetic != kernels::Arithmetic::Pow) return maps;
    const TensorId base = graph.producer(maps)->inputs[0];
    const auto* clip = graph.made_by<op::Unary>(base);
    const bool is_floor = clip != nullptr && clip->unary_op.function == kernels::Function::Clip &&
                          clip->unary_op.low > 0;
    return is_floor ? graph.producer(base)->inputs[0] : base;
}

/// Tokens that are transposed only to be pooled stand as they were.
TensorId as_tokens(const Graph& graph, TensorId maps) {
    if (!graph.tensors[maps].unflattened || !graph.made_by<op::Permute>(maps)) return maps;
    return graph.producer(maps)->inputs[0];
}

bool has_several_rows(const TensorDesc& tensor) {
    return std::ranges::count_if(tensor.shape, [](auto size) { return size > 1; }) > 1;
}

bool has_class_token(const TensorDesc& tensor) {
    return tensor.order().positions > tensor.layout().plane();
}

/// Returns the members of `layers` that feed no other member.
std::vector<TensorId> latest_of(const Graph& graph, const std::set<TensorId>& layers) {
    std::vector<bool> feeds_layer(graph.tensors.size());
    for (TensorId tensor = graph.tensor_count() - 1; tensor > Graph::kInput; --tensor) {
        if (!feeds_layer[tensor] && !layers.contains(tensor)) continue;
        for (const TensorId input : graph.producer(tensor)->inputs) feeds_layer[input] = true;
    }
    std::vector<TensorId> latest(layers.begin(), layers.end());
    std::erase_if(latest, [&](TensorId layer) { return feeds_layer[layer]; });
    return latest;
}

}  // namespace

TensorId before_pooling(const Graph& graph, TensorId maps) {
    for (const Node* node = graph.producer(maps); node != nullptr;
         node = graph.producer(node->inputs[0])) {
        if (is_pooling(graph, *node)) {
            maps = node->inputs[0];
        } else if (!is_copy(graph, *node)) {
            break;
        }
    }
    return maps;
}

std::optional<TensorId> last_shared_maps(const Graph& graph, std::span<const TensorId> ends) {
    const std::vector<bool> follows = following_input(graph);
    std::set<TensorId> waiting(ends.begin(), ends.end());
    bool has_met_filters = false;
    bool has_met_attention = false;
    TensorId after = Graph::kInput;
    while (!waiting.empty() && *waiting.rbegin() != Graph::kInput) {
        const TensorId tensor = waiting.extract(*waiting.rbegin()).value();
        const TensorDesc& info = graph.tensors[tensor];
        if (waiting.empty() && has_met_filters && has_maps(graph, tensor)) {
            if (!has_class_token(info)) return tensor;
            if (has_met_attention) return graph.made_by<op::Normalise>(after) ? after : tensor;
        }
        const Node& node = *graph.producer(tensor);
        has_met_filters |= has_filters(node.op);
        has_met_attention |= is_one_of<op::Product>(node.op);
        std::ranges::copy_if(node.inputs, std::inserter(waiting, waiting.end()),
                             [&](TensorId t) { return follows[t]; });
        after = tensor;
    }
    return std::nullopt;
}

LastMaps last_maps_before(const Graph& graph, TensorId scores) {
    // Going back from the scores, a tensor is in the head until a layer with weights is passed. The
    // head's own score map is no use as a layer: Grad-CAM would only reproduce it.
    std::vector<bool> in_head(graph.tensors.size());
    std::vector<bool> before_head(graph.tensors.size());
    (has_several_rows(graph.tensors[scores]) ? in_head : before_head)[scores] = true;
    LastMaps found;
    std::set<TensorId> layers;
    for (TensorId tensor = scores; tensor > Graph::kInput; --tensor) {
        if (!in_head[tensor] && !before_head[tensor]) continue;
        const Node& node = *graph.producer(tensor);
        const bool is_maps = has_maps(graph, tensor);
        if (is_maps && before_head[tensor]) {
            layers.insert(before_power(graph, before_pooling(graph, as_tokens(graph, tensor))));
            continue;
        }
        if (!is_maps && has_filters(node.op) && has_several_rows(graph.tensors[tensor]))
            found.tokens = found.tokens.value_or(tensor);
        for (const TensorId input : node.inputs)
            (before_head[tensor] || has_filters(node.op) ? before_head : in_head)[input] = true;
    }
    std::erase_if(layers, [&](TensorId layer) { return !follows_filters(graph, layer); });
    found.layers = latest_of(graph, layers);
    const auto needs_trunk = [&](TensorId layer) {
        return has_class_token(graph.tensors[layer]) ||
               (graph.tensors[layer].tokens && found.layers.size() > 1);
    };
    if (std::ranges::none_of(found.layers, needs_trunk)) return found;
    const std::optional<TensorId> trunk = last_shared_maps(graph, {&scores, 1});
    return trunk ? LastMaps{{*trunk}} : found;
}

}  // namespace convscope
