#include "engine/compare/kept_in_float.hpp"

#include <algorithm>
#include <cmath>

#include "engine/graph/rectifiers.hpp"

namespace convscope {
namespace {

/// The layer with weights that the site is the result or the activation of.
std::optional<TensorId> filters_before(const Graph& graph, const Site& site) {
    for (const Node* node = graph.producer(site.tensors[0]); node;
         node = graph.producer(node->inputs[0])) {
        if (has_filters(node->op)) return node->output;
        if (node->inputs.size() > 1 ||
            !is_one_of<op::Relu, op::Unary, op::Scale, op::Binary>(node->op))
            break;
    }
    return std::nullopt;
}

bool has_batch_norm(const Graph& graph, TensorId layer) {
    const std::vector<TensorId>& readers = graph.tensors[layer].read_by;
    return readers.size() == 1 && graph.made_by<op::Scale>(readers[0]) != nullptr;
}

/// A convolution's parameters with the batch norm after it folded in.
Parameters with_batch_norm(const Parameters& conv, const Parameters& norm) {
    Tensor weights = *conv.weights;
    Tensor bias = *conv.bias;
    const Floats& gains = norm.weights->values;
    for (std::size_t i = 0; i < weights.values.size(); ++i)
        weights.values[i] *= gains[i / (weights.values.size() / gains.size())];
    for (std::size_t i = 0; i < gains.size(); ++i)
        bias.values[i] = bias.values[i] * gains[i] + norm.bias->values[i];
    return {std::make_shared<Tensor>(std::move(weights)),
            std::make_shared<Tensor>(std::move(bias))};
}

/// None unless the float layer's weights can stand in for the quantised layer's.
std::optional<std::pair<TensorId, Parameters>> float_weights(const ModelPair& pair,
                                                             const LayerPair& layer) {
    const Graph& ours = *pair.model.graph;
    const Graph& theirs = *pair.other.graph;
    const std::optional<TensorId> source = filters_before(ours, layer.ours);
    const std::optional<TensorId> target = filters_before(theirs, layer.theirs);
    if (!source || !target || theirs.producer(*target)->type.find("Integer") != std::string::npos)
        return std::nullopt;
    Parameters parameters = *parameters_of(ours.producer(*source)->op);
    if (parameters.weights->shape != parameters_of(theirs.producer(*target)->op)->weights->shape)
        return std::nullopt;
    const auto is_norm_of_target = [&](const Node& node) {
        return is_one_of<op::Scale>(node.op) && before_rounding(theirs, node.inputs[0]) == *target;
    };
    if (has_batch_norm(ours, *source) && std::ranges::none_of(theirs.nodes, is_norm_of_target)) {
        if (!ours.made_by<op::Conv>(*source)) return std::nullopt;
        const TensorId norm = ours.tensors[*source].read_by[0];
        parameters = with_batch_norm(parameters, *parameters_of(ours.producer(norm)->op));
    }
    return std::pair(*target, parameters);
}

/// The tensors that hold this quantiser's levels or dequantise them. A pool or a reshape is often
/// quantised again on the same grid, so those quantisers are among them. Empty if anything else
/// computes with the levels.
std::set<TensorId> users_of_grid(const Graph& graph, TensorId levels) {
    std::set<TensorId> users;
    for (std::vector open{levels}; !open.empty();) {
        const TensorId tensor = open.back();
        open.pop_back();
        const bool holds_levels = graph.tensors[tensor].quantisation.has_value();
        if (holds_levels) users.insert(tensor);
        for (const Node* reader : graph.consumers(tensor)) {
            const bool dequantises =
                holds_levels &&
                unary_op_of(graph, reader->output, kernels::Function::Linear) != nullptr;
            const bool requantises =
                quantiser_of(graph, reader->output) != nullptr &&
                graph.tensors[reader->output].quantisation == graph.tensors[levels].quantisation;
            if (dequantises) users.insert(reader->output);
            if (dequantises || requantises ||
                is_one_of<op::Reshape, op::Permute, op::MaxPool>(reader->op)) {
                open.push_back(reader->output);
            } else if (holds_levels) {
                return {};
            }
        }
    }
    return users;
}

void refine_grid(const Graph& from, TensorId levels, Graph& to) {
    // The rounding is then some 100 dB below the signal, and the levels still fit a float32.
    const float scale = quantiser_of(from, levels)->alpha / 4096;
    for (const TensorId tensor : users_of_grid(from, levels)) {
        if (to.tensors[tensor].quantisation) to.tensors[tensor].quantisation = {scale, 0};
        auto* unary = std::get_if<op::Unary>(&to.nodes[tensor - 1].op);
        if (!unary) continue;
        constexpr float kWide = 1 << 30;
        const kernels::UnaryOp clip =
            folded_clip(from, tensor)
                .value_or(kernels::UnaryOp{.low = -INFINITY, .high = INFINITY});
        unary->unary_op = {unary->unary_op.function, scale, 0, std::max(clip.low / scale, -kWide),
                           std::min(clip.high / scale, kWide)};
    }
}

}  // namespace

bool can_keep_in_float(const ModelPair& pair, int layer) {
    const LayerPair& both = pair.layers[layer];
    if (both.ours.levels) return false;
    if (both.theirs.levels) return !users_of_grid(*pair.other.graph, *both.theirs.levels).empty();
    return pair.other.graph->has_quantised_weights && !pair.model.graph->has_quantised_weights &&
           float_weights(pair, both);
}

Model keep_in_float(const ModelPair& pair, const std::set<int>& layers) {
    Model kept = pair.other;
    if (layers.empty()) return kept;
    Graph graph = *kept.graph;
    LayerParameters parameters;
    for (const int layer : layers) {
        if (const auto weights = float_weights(pair, pair.layers[layer]))
            parameters.insert(*weights);
        if (const auto levels = pair.layers[layer].theirs.levels)
            refine_grid(*pair.other.graph, *levels, graph);
    }
    kept.graph = with_parameters(graph, parameters);
    return kept;
}

}  // namespace convscope
