#include "engine/model/tasks/embedding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/errors.hpp"

namespace convscope {
namespace {

/// The positions whose mean is the embedding: the first, and how many.
std::pair<int, int> pooled_positions(const TensorDesc& info) {
    const ValueOrder order = info.order();
    return order.first > 0 ? std::pair(order.position_at(0), 1)
                           : std::pair(0, info.layout().plane());
}

double dot_of(std::span<const float> one, std::span<const float> other) {
    return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

}  // namespace

TensorId embedding_tensor(const Model& model) {
    const Graph& graph = *model.graph;
    const auto is_vector = [&](TensorId tensor) {
        return graph.tensors[tensor].layout().is_vector();
    };
    const auto pooled = std::ranges::find_if(graph.outputs, is_vector);
    const bool is_chosen = model.output() != graph.outputs.front();
    return is_chosen || pooled == graph.outputs.end() ? model.output() : *pooled;
}

Floats embedding_in(const Model& model, const Floats& values) {
    const TensorDesc& info = model.graph->tensors[embedding_tensor(model)];
    const ValueOrder order = info.order();
    const auto [first, count] = pooled_positions(info);
    const float scale = info.quantisation.value_or(Quantisation{}).scale;
    Floats means(order.channels, 0.0F);
    for (int channel = 0; channel < order.channels; ++channel) {
        for (int i = first; i < first + count; ++i)
            means[channel] += (values[order.index_of(channel, i)] - info.zero()) * scale / count;
    }
    return means;
}

float cosine_similarity(std::span<const float> one, std::span<const float> other) {
    const double norms = std::sqrt(dot_of(one, one) * dot_of(other, other));
    return norms == 0 ? 0 : static_cast<float>(dot_of(one, other) / norms);
}

Target similarity_target(const Model& model, const Floats& values, std::span<const float> other) {
    const TensorId tensor = embedding_tensor(model);
    const TensorDesc& info = model.graph->tensors[tensor];
    const Floats own = embedding_in(model, values);
    const double norms = std::sqrt(dot_of(own, own) * dot_of(other, other));
    if (own.size() != other.size() || !(norms > 0))
        throw InputError("an embedding is zero or NaN, so there is no similarity");
    const ValueOrder order = info.order();
    const auto [first, count] = pooled_positions(info);
    Target target{tensor, 0, Floats(info.count(), 0.0F)};
    for (int channel = 0; channel < order.channels; ++channel) {
        for (int i = first; i < first + count; ++i)
            target.weights[order.index_of(channel, i)] =
                static_cast<float>(other[channel] / norms / count);
    }
    return target;
}

}  // namespace convscope
