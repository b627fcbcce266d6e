#include "engine/explain/channels/circuit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include "engine/explain/backprop.hpp"
#include "engine/graph/rectifiers.hpp"

namespace convscope {
namespace {

/// Tensors that every path to `end` passes, with no weights between them. The latest come first.
using Stage = std::vector<TensorId>;

/// From the stage of `end` back to that of the input.
std::vector<Stage> stages_to(const Graph& graph, TensorId end) {
    std::vector<Stage> stages(1);
    for (std::set<TensorId> waiting{end}; !waiting.empty();) {
        const TensorId tensor = waiting.extract(std::prev(waiting.end())).value();
        if (waiting.empty()) stages.back().push_back(tensor);
        const Node* node = graph.producer(tensor);
        if (!node) break;
        if (has_filters(node->op) && !stages.back().empty()) stages.emplace_back();
        waiting.insert(node->inputs.begin(), node->inputs.end());
    }
    std::erase(stages, Stage{});
    return stages;
}

/// The stage's activation; or else the last form of its first feature maps.
TensorId face_of(const Graph& graph, const std::vector<Rectifier>& rectifiers, const Stage& stage) {
    const auto activation = std::ranges::find_if(
        stage, [&](TensorId tensor) { return rectifier_ending_at(rectifiers, tensor) != nullptr; });
    if (activation != stage.end()) return *activation;
    const auto same = std::ranges::find_if(stage, [&](TensorId tensor) {
        return !graph.tensors[tensor].is_internal &&
               graph.tensors[tensor].layout() == graph.tensors[stage.back()].layout();
    });
    return same == stage.end() ? stage.front() : *same;
}

std::vector<CircuitLink> strongest_links(std::span<const float> effects, std::size_t most) {
    std::vector<CircuitLink> links;
    for (int i = 0; i < std::ssize(effects); ++i) {
        if (effects[i] != 0 && std::isfinite(effects[i])) links.push_back({i, effects[i]});
    }
    std::ranges::stable_sort(links, std::greater{},
                             [](const CircuitLink& link) { return std::abs(link.effect); });
    links.resize(std::min(links.size(), most));
    return links;
}

}  // namespace

std::optional<TensorId> stage_before(const Graph& graph, TensorId layer) {
    const std::vector<Stage> stages = stages_to(graph, layer);
    if (stages.size() < 3) return std::nullopt;
    return face_of(graph, rectifiers_of(graph), stages[1]);
}

std::optional<TensorId> stage_after(const Model& model, TensorId layer) {
    const Graph& graph = *model.graph;
    std::set<TensorId> later{layer};
    std::set<TensorId> weighted;
    for (const TensorId tensor : later) {
        for (const TensorId reader : graph.tensors[tensor].read_by) {
            later.insert(reader);
            if (weighted.contains(tensor) || has_filters(graph.producer(reader)->op))
                weighted.insert(reader);
        }
    }
    const bool reaches_classes = model.gives_classes() && later.contains(logits_of(model));
    const TensorId end = reaches_classes ? logits_of(model) : *later.rbegin();
    const std::vector<Stage> stages = stages_to(graph, end);
    const std::vector<Rectifier> rectifiers = rectifiers_of(graph);
    for (const Stage& stage : stages | std::views::reverse) {
        const TensorId face = face_of(graph, rectifiers, stage);
        if (weighted.contains(face)) return face;
    }
    return std::nullopt;
}

CircuitTracer::CircuitTracer(ExplainContext& context, Tensor input, std::vector<Ablation> ablations,
                             TensorId layer, int channel)
    : context_(context),
      input_(std::move(input)),
      ablations_(std::move(ablations)),
      circuit_{layer, channel} {
    circuit_.mean = means_of(layer)[channel];
    if (const std::optional<TensorId> before = stage_before(context.graph(), layer)) {
        circuit_.before = {*before};
        to_try_ =
            strongest_links(channel_contributions(context, input_, *before,
                                                  channel_target(context.graph(), layer, channel)),
                            2 * kLinks);
        std::ranges::reverse(to_try_);
    }
    if (const std::optional<TensorId> after = stage_after(context.model(), layer)) {
        Floats effects = means_of(*after);
        std::ranges::transform(effects, means_of(*after, Ablation{layer, channel}), effects.begin(),
                               std::minus{});
        circuit_.after = {*after, strongest_links(effects, kLinks)};
    }
}

Floats CircuitTracer::means_of(TensorId layer, std::optional<Ablation> also) {
    std::vector<Ablation> all = ablations_;
    if (also) all.push_back(*also);
    context_.ablate(all);
    const TensorDesc& desc = context_.graph().tensors[layer];
    const Floats maps = desc.as_maps(context_.with_input(input_.values).values(layer));
    context_.ablate(ablations_);
    const int plane = desc.layout().plane();
    Floats means(desc.layout().channels);
    for (int c = 0; c < std::ssize(means); ++c) {
        const std::span map = std::span(maps).subspan(std::size_t{1} * c * plane, plane);
        means[c] =
            static_cast<float>(std::accumulate(map.begin(), map.end(), 0.0) / plane) - desc.zero();
    }
    return means;
}

bool CircuitTracer::advance() {
    if (to_try_.empty()) return false;
    CircuitSide& before = circuit_.before.value();
    CircuitLink link = to_try_.back();
    to_try_.pop_back();
    link.effect = circuit_.mean -
                  means_of(circuit_.layer, Ablation{before.layer, link.channel})[circuit_.channel];
    if (link.effect != 0 && std::isfinite(link.effect)) {
        const auto weaker = std::ranges::find_if(before.links, [&](const CircuitLink& other) {
            return std::abs(other.effect) < std::abs(link.effect);
        });
        before.links.insert(weaker, link);
        if (std::ssize(before.links) > kLinks) before.links.pop_back();
    }
    return !to_try_.empty();
}

}  // namespace convscope
