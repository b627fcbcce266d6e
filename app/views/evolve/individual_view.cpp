#include "app/views/evolve/individual_view.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/widgets/number_grid.hpp"

namespace convscope::app {
namespace {

using kernels::Coding;
using kernels::PackedLayer;
using kernels::PackedNetwork;

constexpr int kCasesShown = 16;

std::string name_of(const PackedNetwork& network, int layer) {
    if (layer == network.layer_count - 1) return "output";
    if (network.layers[layer].sources != 0) return "hidden";
    if (network.layer_count == 2) return "features";
    return layer == 0 ? "a" : "b";
}

void draw_heading(Ui& ui, Rect& area, std::string_view heading, std::string_view words) {
    Rect row = area.cut_top(ui.px(14), ui.px(4));
    row.cut_left(ui.text(row, heading, Font::Caption, ui.colours.muted), ui.px(14));
    ui.text(row, words, Font::Small, ui.colours.muted);
}

void draw_layer_genes(Ui& ui, Rect area, const Individual& best, const PackedLayer& layer,
                      const std::string& name, Theme theme) {
    std::vector<double> weights(layer.size * layer.bytes_each);
    for (int i = 0; i < std::ssize(weights); ++i)
        weights[i] = best.bytes[layer.first_byte + i] - kernels::kZeroByte;
    std::vector<double> thresholds(layer.size);
    for (int i = 0; i < layer.size; ++i)
        thresholds[i] = best.floats[layer.first_float + (i + 1) * layer.floats_each - 1];
    ui.text(area.cut_top(ui.px(16), ui.px(2)), name, Font::Small, ui.colours.muted);
    area.height = std::min(area.height, ui.px(30) * layer.size);
    const ColourScale scale = ColourScale::spanning(diverging_map(theme), kernels::kZeroByte);
    const float last = std::max(std::floor(area.width / (layer.bytes_each + 1)), ui.px(28));
    draw_numbers(ui, {area.cut_right(last, ui.px(4)), {1, layer.size, 1}}, thresholds, scale);
    const Cells cells{area, {1, layer.size, layer.bytes_each}};
    draw_numbers(ui, cells, weights, scale);
    if (!ui.area("genes." + name, area).hovered) return;
    const int gene = cells.under_cursor();
    ui.tooltip(fmt::format("{:.0f}", weights[gene]),
               fmt::format("Neuron {}, input {}. It is stored as the byte {:.0f}.",
                           gene / layer.bytes_each, gene % layer.bytes_each,
                           weights[gene] + kernels::kZeroByte));
}

std::string wanted_words(const PackedLayer& last, std::uint32_t answer) {
    if (last.coding == Coding::Float) return std::to_string(answer);
    return fmt::format("{:0{}b}", answer >> (kernels::kWordBits - last.size), last.size);
}

}  // namespace

void draw_best_weights(Ui& ui, Rect area, const EvolutionReport& report, Theme theme) {
    const PackedNetwork& network = report.problem->network;
    draw_heading(ui, area, "THE BEST ONE'S GENES",
                 "a row for each neuron: weights, then threshold");
    int columns = 0;
    for (const PackedLayer& layer : network.layers)
        columns += layer.sources != 0 ? layer.bytes_each + 2 : 0;
    const float pitch = std::min(area.width / (columns - 1), ui.px(48));
    for (int i = 0; i < network.layer_count; ++i) {
        const PackedLayer& layer = network.layers[i];
        if (layer.sources == 0) continue;
        draw_layer_genes(ui, area.cut_left(pitch * (layer.bytes_each + 1), pitch), report.best,
                         layer, name_of(network, i), theme);
    }
}

void draw_best_bits(Ui& ui, Rect area, const EvolutionReport& report, Theme theme) {
    const FitnessCases& problem = *report.problem;
    const PackedNetwork& network = problem.network;
    const int cases = std::min(problem.test.count(), kCasesShown);
    // Spread out, since a data set may be sorted by class.
    const auto case_of = [&](int row) { return row * problem.test.count() / cases; };
    const auto state_of = [&](int row) {
        return &report.test_result.states[case_of(row) * network.words];
    };
    draw_heading(ui, area, "ITS BITS", "a row for each case");
    Rect names = area.cut_top(ui.px(16), ui.px(2));
    area.height = std::min(area.height, ui.px(30) * cases);

    ui.text(names, "wanted", Font::Small, ui.colours.muted, Align::Right);
    const Cells wanted{area.cut_right(ui.px(44), ui.px(kGap)), {1, cases, 1}};
    for (int row = 0; row < cases; ++row) {
        const std::uint32_t answer = problem.test.answers[case_of(row)];
        const bool is_right = network.score_for(state_of(row), answer) == network.best_score();
        ui.text(wanted.cell(row), (is_right ? "" : "× ") + wanted_words(network.last(), answer),
                is_right ? Font::Small : Font::Caption,
                is_right ? ui.colours.muted : ui.colours.error, Align::Right);
    }

    const auto weight_of = [](const PackedLayer& layer) {
        return layer.size * (layer.coding == Coding::Float ? 3 : 1);
    };
    int total = 0;
    for (const PackedLayer& layer : network.layers) total += weight_of(layer);
    const float pitch = (area.width - ui.px(kGap) * (network.layer_count - 1)) / total;
    for (int i = 0; i < network.layer_count; ++i) {
        const PackedLayer& layer = network.layers[i];
        const Rect place = area.cut_left(pitch * weight_of(layer), ui.px(kGap));
        ui.text({place.left, names.top, place.width + ui.px(kGap), names.height},
                name_of(network, i), Font::Small, ui.colours.muted);
        std::vector<double> values(cases * layer.size);
        for (int cell = 0; cell < std::ssize(values); ++cell)
            values[cell] = layer.value(state_of(cell / layer.size), cell % layer.size);
        ColourScale scale = scale_for(values, theme);
        if (layer.coding != Coding::Float) scale = ColourScale::spanning(scale.map, 1.6F);
        draw_numbers(ui, {place, {1, cases, layer.size}}, values, scale);
        ui.mark("bits." + name_of(network, i), place);
    }
}

}  // namespace convscope::app
