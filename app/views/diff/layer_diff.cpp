#include "app/views/diff/layer_diff.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/core/tensor_colours.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/picture_row.hpp"
#include "engine/graph/rectifiers.hpp"

namespace convscope::app {
namespace {

/// One channel's map or its middle slice, or all the units of a vector.
std::span<const float> shown_part(const Floats& values, const MapLayout& layout, int channel) {
    const auto plane = static_cast<std::size_t>(layout.plane());
    return layout.is_vector()
               ? std::span(values)
               : std::span(values).subspan(channel * plane + layout.depth / 2 * layout.slice(),
                                           layout.slice());
}

}  // namespace

LayerDiff::Summary LayerDiff::summarise(const std::shared_ptr<const PictureDiff>& picture,
                                        int layer) {
    const ModelPair& pair = *picture->pass.pair;
    const TensorDesc& info = pair.ours(layer);
    Summary summary{picture, layer, info.layout()};
    summary.maps = {info.as_maps(picture->pass.ours[layer]),
                    info.as_maps(picture->pass.theirs[layer])};
    const std::array sides{&summary.maps.front(), &summary.maps.back()};
    summary.change.resize(sides[0]->size());
    std::ranges::transform(*sides[1], *sides[0], summary.change.begin(), std::minus{});
    summary.distances.resize(summary.layout.channels);
    for (std::size_t i = 0; i < summary.change.size(); ++i)
        summary.distances[i / summary.layout.plane()] += summary.change[i] * summary.change[i];
    for (float& sum : summary.distances) sum = std::isnan(sum) ? INFINITY : std::sqrt(sum);
    summary.by_change.resize(summary.layout.channels);
    std::iota(summary.by_change.begin(), summary.by_change.end(), 0);
    std::ranges::stable_sort(summary.by_change, std::greater{},
                             [&](int channel) { return summary.distances[channel]; });

    if (const std::optional<TensorId> levels = pair.layers[layer].theirs.levels) {
        const kernels::UnaryOp& grid = *quantiser_of(*pair.other.graph, *levels);
        summary.range = {(grid.low - grid.beta) * grid.alpha, (grid.high - grid.beta) * grid.alpha};
    }
    std::tie(summary.low, summary.high) = summary.range.value_or(std::pair(0.0F, 0.0F));
    for (const Floats* values : sides) {
        for (const float value : *values) {
            if (!std::isfinite(value)) continue;
            summary.low = std::min(summary.low, value);
            summary.high = std::max(summary.high, value);
        }
    }
    const double per_unit =
        summary.high > summary.low ? kBins / (1.0 * summary.high - summary.low) : 0;
    for (const int side : {0, 1}) {
        for (const float value : *sides[side]) {
            if (std::isfinite(value))
                ++summary.counts[side][std::min(
                    static_cast<int>((1.0 * value - summary.low) * per_unit), kBins - 1)];
        }
    }
    return summary;
}

void LayerDiff::redraw_maps(const Frame& frame, int channel) {
    const std::tuple look(channel, frame.settings.theme, frame.settings.palette);
    if (maps_ && maps_->summary == summary_ && maps_->look == look) return;
    const PairedPass& pass = summary_->picture->pass;
    const MapLayout& layout = summary_->layout;
    const int width = layout.is_vector() ? square_layout(layout.channels).width : layout.width;
    const auto ours = shown_part(summary_->maps[0], layout, channel);
    const auto theirs = shown_part(summary_->maps[1], layout, channel);
    const auto change = shown_part(summary_->change, layout, channel);
    const ColourMap diverging = diverging_map(frame.settings.theme);
    const bool has_negatives = std::ranges::min(ours) < 0 || std::ranges::min(theirs) < 0;
    const TensorId tensor = pass.pair->layers[summary_->layer].ours.named;
    const ColourScale shared = ColourScale::spanning(
        has_negatives ? diverging
                      : TensorColours(frame.scene, tensor, frame.settings).whole_layer().map,
        std::max(largest_finite_magnitude(ours), largest_finite_magnitude(theirs)));
    const float largest = largest_finite_magnitude(change);
    const auto caption = [](const Model& model, std::span<const float> values) {
        return fmt::format("{} · {}", model.file.stem().native(),
                           format_value(largest_finite_magnitude(values)));
    };
    maps_ = std::make_shared<Maps>(
        summary_, look,
        std::vector<Picture>{
            {caption(pass.pair->model, ours), coloured(ours, width, shared)},
            {caption(pass.pair->other, theirs), coloured(theirs, width, shared)},
            {largest == 0 ? "No difference" : "Difference · ±" + format_value(largest),
             coloured(change, width, ColourScale::spanning(diverging, largest))}});
}

void LayerDiff::draw_channels(Frame& frame, Rect row) const {
    Ui& ui = frame.ui;
    const Summary& summary = *summary_;
    const MapLayout& layout = summary.layout;
    ui.heading(row.cut_top(ui.px(14), ui.px(2)),
               layout.is_vector() ? "UNITS, BY CHANGE" : "CHANNELS, BY CHANGE");
    const ColourScale scale = ColourScale::spanning(diverging_map(frame.settings.theme),
                                                    largest_finite_magnitude(summary.change));
    const float side = row.height - ui.px(14) - ImGui::GetStyle().ScrollbarSize;
    const float pitch = side + ui.px(4);
    const int in_sight = static_cast<int>(row.width / pitch) + 2;
    ui.scrolling(
        "diff.channels", row, {pitch * static_cast<float>(layout.channels), side + ui.px(14)},
        [&](const Rect& all) {
            const int first = std::max(static_cast<int>((row.left - all.left) / pitch), 0);
            for (int slot = first; slot < std::min(first + in_sight, layout.channels); ++slot) {
                const int channel = summary.by_change[slot];
                const Rect tile{all.left + pitch * static_cast<float>(slot), all.top, side, side};
                const auto plane = static_cast<std::size_t>(layout.plane());
                const auto make = [&] {
                    return coloured(
                        std::span(summary.change)
                            .subspan(channel * plane + layout.depth / 2 * layout.slice(),
                                     layout.slice()),
                        layout.width, scale);
                };
                CachedTexture& texture =
                    frame.textures[fmt::format("diff.channel.{}", slot % in_sight)];
                Painter::picture(
                    fit_map(tile, layout),
                    texture.get(summary_, {channel, static_cast<int>(frame.settings.theme), 0},
                                Sampling::Sharp, make));
                ui.text({tile.left, tile.bottom(), side, ui.px(14)}, std::to_string(channel),
                        Font::Small, ui.colours.muted, Align::Centre);
                const Touch touch = ui.area(fmt::format("diff.channel.{}", slot), tile);
                const bool is_chosen = channel == frame.selection.channel();
                ui.outline(tile.inset(ui.px(is_chosen ? 2 : 1)),
                           is_chosen ? ui.colours.accent : ui.colours.line, is_chosen ? 2 : 1);
                const TensorId tensor =
                    summary.picture->pass.pair->layers[summary.layer].ours.named;
                if (touch.hovered)
                    ui.tooltip(channel_title(frame.scene, tensor, channel),
                               "L2 distance " + format_value(summary.distances[channel]));
                if (!touch.clicked) continue;
                frame.selection.select_layer(tensor);
                frame.selection.select_channel(channel);
            }
        });
}

void LayerDiff::draw_histograms(Ui& ui, Rect area) const {
    const Summary& summary = *summary_;
    const ModelPair& pair = *summary.picture->pass.pair;
    const std::array colours{ui.colours.accent, ui.colours.dense};
    Rect legend = area.cut_top(ui.px(14), ui.px(6));
    legend.cut_left(ui.text(legend, "HISTOGRAMS", Font::Caption, ui.colours.muted), ui.px(12));
    for (const int side : {0, 1}) {
        const Rect name{legend.left, legend.top, side == 0 ? legend.width / 2 : legend.width,
                        legend.height};
        legend.cut_left(ui.text(name, (side == 0 ? pair.model : pair.other).file.stem().native(),
                                Font::Small, colours[side]),
                        ui.px(10));
    }
    if (summary.range) {
        const auto [low, high] = *summary.range;
        const Floats& values = summary.picture->pass.ours[summary.layer];
        const auto beyond = std::ranges::count_if(values, [range = *summary.range](float value) {
            return value < range.first || value > range.second;
        });
        ui.text_or_tip(
            "diff.range", area.cut_bottom(ui.px(16)),
            fmt::format("Quantisation range {} to {}; {:.2g}% lie outside it",
                        format_value(low + 0.0F), format_value(high),
                        100.0 * static_cast<double>(beyond) / static_cast<double>(values.size())),
            Font::Small, ui.colours.muted);
    }
    const Rect axis = area.cut_bottom(ui.px(14), ui.px(2));
    ui.text(axis, format_value(summary.low), Font::Small, ui.colours.muted);
    ui.text(axis, format_value(summary.high), Font::Small, ui.colours.muted, Align::Right);
    ui.text(axis, "count on a log scale", Font::Tiny, ui.colours.muted, Align::Centre);
    ui.mark("diff.histograms", area);
    if (summary.range && summary.high > summary.low) {
        const auto x_of = [&](float value) {
            return std::round(area.left +
                              area.width * (value - summary.low) / (summary.high - summary.low));
        };
        const float left = x_of(summary.range->first);
        const float right = x_of(summary.range->second);
        ui.fill({left, area.top, right - left, area.height},
                with_opacity(ui.colours.control, 0.7F));
        for (const float x : {left, right - 1})
            ui.fill({x, area.top, 1, area.height}, ui.colours.faint);
    }
    ui.fill({area.left, area.bottom(), area.width, 1}, ui.colours.line);
    const double tallest = std::log1p(
        std::max({std::ranges::max(summary.counts[0]), std::ranges::max(summary.counts[1]), 1}));
    std::vector<Point> steps;
    for (int bin = 0; bin < kBins; ++bin) {
        const auto edge = [&](int at) {
            return area.left + std::round(area.width * static_cast<float>(at) / kBins);
        };
        const auto level = [&](int side) {
            return area.bottom() -
                   static_cast<float>(std::round((area.height - ui.px(4)) *
                                                 std::log1p(summary.counts[side][bin]) / tallest));
        };
        ui.fill({edge(bin), level(0), edge(bin + 1) - edge(bin), area.bottom() - level(0)},
                with_opacity(colours[0], 0.5F));
        steps.insert(steps.end(), {{edge(bin), level(1)}, {edge(bin + 1), level(1)}});
    }
    for (std::size_t i = 1; i < steps.size(); ++i)
        ui.line(steps[i - 1], steps[i], colours[1], 1.5F);
}

void LayerDiff::draw(Frame& frame, Rect area, const std::shared_ptr<const PictureDiff>& picture,
                     int layer) {
    Ui& ui = frame.ui;
    if (!summary_ || summary_->picture != picture || summary_->layer != layer)
        summary_ = std::make_shared<Summary>(summarise(picture, layer));
    if (summary_->change.empty()) return draw_message(ui, area, "This tensor is empty.");
    if (std::exchange(chooses_worst_, false))
        frame.selection.select_channel(summary_->by_change[0]);
    redraw_maps(frame, std::min(frame.selection.channel(), summary_->layout.channels - 1));
    Rect right = area.cut_right(std::round(area.width * 0.42F), ui.px(20));
    draw_channels(frame,
                  right.cut_bottom(ui.px(right.height > ui.px(300) ? 112 : 84), ui.px(kGap)));
    draw_histograms(ui, right);
    draw_picture_row(ui, frame.textures, area, maps_, maps_->pictures);
}

}  // namespace convscope::app
