// Attention rollout (Abnar and Zuidema, 2020): the product over the blocks, last first, of
// (the mean over heads of the attention weights + I) / 2. The map is the class token's row of that
// product, or the mean row if there is no class token.
#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "engine/explain/method.hpp"
#include "engine/graph/axes/attention_layers.hpp"

namespace convscope::methods {
namespace {

/// The last self-attention layers that share one set of tokens.
std::vector<AttentionLayer> layers_to_roll_out(const Graph& graph) {
    std::vector<AttentionLayer> layers = attention_layers_of(graph);
    std::erase_if(layers, [](const AttentionLayer& layer) { return !layer.is_self_attention(); });
    if (layers.empty()) return layers;
    std::erase_if(layers, [last = layers.back()](const AttentionLayer& layer) {
        return layer.key_grid != last.key_grid || layer.keys != last.keys;
    });
    return layers;
}

std::unique_ptr<ExplainJob> start_rollout(const ExplainCall& call) {
    const GradientPass& pass = call.context.with_input(call.input.values);
    const std::vector<AttentionLayer> layers = layers_to_roll_out(call.context.graph());
    const TokenGrid& grid = layers.back().key_grid;
    const std::size_t tokens = layers.back().keys;
    std::vector<double> row(tokens, grid.first > 0 ? 0 : 1.0 / static_cast<double>(tokens));
    if (grid.first > 0) row[0] = 1;
    for (const AttentionLayer& layer : layers | std::views::reverse) {
        const Floats weights = pass.values(layer.weights);
        std::vector<double> mixed(tokens);
        for (std::size_t first = 0; first < weights.size(); first += tokens) {
            const double share = row[first / tokens % tokens] / layer.heads;
            for (std::size_t key = 0; key < tokens; ++key)
                mixed[key] += share * weights[first + key];
        }
        std::ranges::transform(row, mixed, row.begin(),
                               [](double kept, double moved) { return (kept + moved) / 2; });
    }
    const auto patches = std::span(row).subspan(grid.first, grid.count());
    ExplainResult result = call.result(
        {{grid.height, grid.width}, {patches.begin(), patches.end()}}, Heatmap{"Attention"});
    result.unit = {grid.maps};
    result.subject = {
        fmt::format("what {} draws on, through {} attention layers",
                    grid.first > 0 ? "the class token" : "the mean token", layers.size()),
        {},
        true};
    return finished(std::move(result));
}

}  // namespace

template <>
ExplainMethod describe<struct Rollout>() {
    return {.name = "rollout",
            .title = "Rollout",
            .summary = "Attention rollout: how much each patch feeds the result, for any class.",
            .target = TargetKind::None,
            .start = start_rollout,
            .obstacle = [](const Model& model) -> std::optional<std::string> {
                if (!layers_to_roll_out(*model.graph).empty()) return std::nullopt;
                return fmt::format(
                    "Rollout needs attention among all of a picture's patches, and {} has none",
                    model.name);
            }};
}

}  // namespace convscope::methods
