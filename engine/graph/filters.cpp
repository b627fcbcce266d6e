#include "engine/graph/filters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/graph/structure.hpp"

namespace convscope {

std::optional<Filters> Filters::of(const Graph& graph, TensorId tensor) {
    Filters filters;
    filters.layer_ = stages_of(graph, tensor).front();
    const Node* node = graph.producer(filters.layer_);
    if (node == nullptr || !has_filters(node->op) || is_one_of<op::VolumeConv>(node->op))
        return std::nullopt;
    filters.parameters_ = parameters_of(node->op);
    if (filters.count() != graph.tensors[tensor].layout().channels) return std::nullopt;
    const Shape& stored = filters.parameters_->weights->shape;
    const auto size = [&stored](int axis) { return static_cast<int>(stored[axis]); };
    filters.source_ = node->inputs[0];
    if (is_one_of<op::Dense>(node->op)) {
        if (!graph.tensors[filters.layer_].layout().is_vector()) return std::nullopt;
        filters.is_dense_ = true;
        filters.source_ = graph.before_reshapes(filters.source_);
        const TensorDesc& source = graph.tensors[filters.source_];
        filters.shape_ = source.count() == size(0) && !source.tokens && source.layout().depth == 1
                             ? source.layout()
                             : MapLayout{size(0)};
        return filters;
    }
    const auto* transposed = std::get_if<op::TransposedConv>(&node->op);
    filters.is_transposed_ = transposed != nullptr;
    filters.groups_ = transposed ? transposed->groups : std::get<op::Conv>(node->op).groups;
    filters.shape_ = {transposed ? size(0) / filters.groups_ : size(1), size(2), size(3)};
    // Padding or normalisation may come between the input and the first filters.
    filters.is_colour_ =
        filters.shape_.channels == 3 && stages_of(graph, filters.source_).front() == Graph::kInput;
    return filters;
}

int Filters::source_channel(int channel, int kernel) const {
    return channel / (count() / groups_) * shape_.channels + kernel;
}

std::size_t Filters::offset_of(int channel, int index) const {
    const auto place = static_cast<std::size_t>(index);
    if (is_dense_) return place * count() + channel;  // [input][output]
    if (!is_transposed_) return static_cast<std::size_t>(channel) * size() + place;
    // [input][output of the group][y][x]
    const std::size_t outputs = count() / groups_;
    const int taps = shape_.plane();
    return (source_channel(channel, index / taps) * outputs + channel % outputs) * taps +
           index % taps;
}

bool Filters::contains(const WeightId& weight) const {
    return weight.layer == layer_ && weight.channel >= 0 && weight.channel < count() &&
           weight.index >= (has_bias() ? WeightId::kBias : 0) && weight.index < size();
}

float Filters::value(const WeightId& weight) const {
    return weight.index == WeightId::kBias
               ? bias(weight.channel)
               : parameters_->weights->values[offset_of(weight.channel, weight.index)];
}

Floats Filters::weights_of(int channel) const {
    Floats weights(size());
    for (int i = 0; i < size(); ++i)
        weights[i] = parameters_->weights->values[offset_of(channel, i)];
    return weights;
}

std::vector<int> Filters::strongest_kernels(int channel) const {
    const Floats weights = weights_of(channel);
    std::vector<double> squares(shape_.channels);
    for (int i = 0; i < size(); ++i) {
        // A broken weight matters most.
        squares[i / shape_.plane()] +=
            std::isnan(weights[i]) ? INFINITY : double{weights[i]} * weights[i];
    }
    std::vector<int> kernels(squares.size());
    std::iota(kernels.begin(), kernels.end(), 0);
    std::ranges::stable_sort(kernels, std::greater{}, [&](int kernel) { return squares[kernel]; });
    return kernels;
}

bool has_weight(const Graph& graph, const WeightId& weight) {
    if (weight.layer < 0 || weight.layer >= graph.tensor_count()) return false;
    const std::optional<Filters> filters = Filters::of(graph, weight.layer);
    return filters && filters->contains(weight);
}

std::shared_ptr<const Graph> with_edits(const Graph& graph, const WeightEdits& edits) {
    LayerParameters layers;
    // The edits of one layer lie together.
    for (auto edit = edits.begin(); edit != edits.end();) {
        const TensorId layer = edit->first.layer;
        const Filters filters = Filters::of(graph, layer).value();
        const Parameters& own = *parameters_of(graph.producer(layer)->op);
        const auto weights = std::make_shared<Tensor>(*own.weights);
        const auto bias = std::make_shared<Tensor>(*own.bias);
        for (; edit != edits.end() && edit->first.layer == layer; ++edit) {
            const WeightId& id = edit->first;
            (id.index == WeightId::kBias
                 ? bias->values[id.channel]
                 : weights->values[filters.offset_of(id.channel, id.index)]) = edit->second;
        }
        layers[layer] = {weights, bias, own.has_bias};
    }
    return with_parameters(graph, layers);
}

}  // namespace convscope
