#include "app/shell/panels/channel_panel.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/widgets/histogram.hpp"
#include "app/widgets/network/layer_cell.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/table.hpp"
#include "engine/graph/structure.hpp"

namespace convscope::app {
namespace {

constexpr int kStagesInARow = 4;
constexpr float kArrowWidth = 12;
constexpr float kLine = 16;
constexpr float kSmallestMap = 100;

using Facts = std::vector<std::pair<std::string, std::string>>;

bool shows_deconv(const Frame& frame) {
    return frame.settings.live_deconv && !frame.view.explains;
}

void draw_title(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    if (const int step =
            ui.stepper("channel", row, "channel (Up, Down)", frame.selection.layout().channels > 1))
        frame.selection.step_channel(step);
    if (frame.scene.picture && !frame.view.explains) {
        const Choice toggle =
            frame.settings.live_deconv
                ? Choice{"Map", "Show the channel's map (L)"}
                : Choice{"Deconv", "Show what the value under the cursor responds to (L)"};
        if (ui.button("channel.deconv", row.cut_right(ui.px(58), ui.px(kGap)), toggle))
            frame.commands.run("explain.live_deconv");
    }
    ui.text(row, channel_title(frame.scene, frame.selection.layer(), frame.selection.channel()),
            Font::Title, ui.colours.text);
}

void draw_large_map(Frame& frame, const Rect& area) {
    const TensorId layer = frame.selection.layer();
    const ChannelTile tile{frame.selection.channel(), fit_map(area, frame.selection.layout())};
    frame.maps.channels(frame.ui, layer, {&tile, 1});
    draw_values(frame, layer, tile, area);
    const MapLayout layout = frame.selection.layout();
    if (const std::optional<int> position = frame.selection.position;
        position && *position / layout.slice() == layout.slice_at(frame.selection.depth)) {
        const Point cell{tile.rect.width / layout.width, tile.rect.height / layout.height};
        const int row = *position / layout.width % layout.height;
        frame.ui.outline({tile.rect.left + *position % layout.width * cell.x,
                          tile.rect.top + row * cell.y, cell.x, cell.y},
                         frame.ui.colours.accent, 2);
    }
    const Touch touch = frame.ui.area("channel.map", tile.rect);
    if (touch.hovered) draw_probe(frame, layer, tile);
    if (touch.clicked)
        frame.selection.select_unit({probe_at_cursor(frame, layer, tile).unit, true});
}

void draw_large_unit(Frame& frame, const Rect& area) {
    Ui& ui = frame.ui;
    const TensorId layer = frame.selection.layer();
    const float value = unit_value(frame.scene, layer, frame.selection.channel());
    const auto units = frame.scene.snapshot->statistics(layer);
    const auto above = std::ranges::count_if(
        units, [=](const ChannelStatistics& unit) { return unit.max > value; });
    ui.fill(area, ui.colours.control, kRounding);
    if (Ui::is_under_cursor(area)) ui.offer_copy(copied_number(value));
    Rect lines{area.left, area.centre().y - ui.px(30), area.width, ui.px(60)};
    ui.text(lines.cut_top(ui.px(42)), format_value(value), Font::Figure, ui.colours.text,
            Align::Centre);
    ui.text(lines,
            fmt::format("rank {} of {}", format_count(above + 1), format_count(std::ssize(units))),
            Font::Small, ui.colours.muted, Align::Centre);
}

/// Up to kStagesInARow of them, the chosen layer among them.
std::vector<TensorId> stages_in_sight(const Frame& frame) {
    std::vector<TensorId> stages = stages_of(frame.scene.graph(), frame.selection.layer());
    const auto place = std::ranges::find(stages, frame.selection.layer()) - stages.begin();
    stages.erase(stages.begin(),
                 stages.begin() + std::max<std::ptrdiff_t>(place + 1 - kStagesInARow, 0));
    stages.resize(std::min<std::size_t>(stages.size(), kStagesInARow));
    return stages;
}

void draw_stages(Frame& frame, Rect row, const std::vector<TensorId>& stages, float side) {
    Ui& ui = frame.ui;
    for (const TensorId stage : stages) {
        Rect cell = row.cut_left(side);
        const Touch touch = ui.area(fmt::format("stage.{}", stage), cell);
        const bool is_chosen = stage == frame.selection.layer();
        const ChannelTile tile{frame.selection.channel(),
                               fit_map(cell.cut_top(side, ui.px(3)), frame.scene.layout(stage))};
        frame.maps.channels(ui, stage, {&tile, 1});
        draw_values(frame, stage, tile, tile.rect);
        if (is_chosen || touch.hovered)
            ui.outline(tile.rect, is_chosen ? ui.colours.accent : ui.colours.text,
                       is_chosen ? 2 : 1, 1);
        ui.text(cell, caption_within(frame, stage, cell.width), Font::Caption,
                is_chosen ? ui.colours.accent : ui.colours.muted, Align::Centre);

        Rect arrow = row.cut_left(ui.px(kArrowWidth));
        if (stage != stages.back())
            ui.text(arrow.cut_top(side), "›", Font::Body, ui.colours.muted, Align::Centre);
        ui.offer_picture(tile.rect);
        respond_as_layer(frame, stage, touch);
    }
}

Facts facts_of(const ChannelStatistics& statistics, int count) {
    Facts facts{{"Largest", format_value(statistics.max)},
                {"Smallest", format_value(statistics.min)},
                {"Mean", format_value(statistics.mean)},
                {"Std. dev.", format_value(statistics.deviation)},
                {"Zeros", fmt::format("{:.0f}%", 100.0 * statistics.zeros / count)}};
    if (statistics.non_finite > 0)
        facts.back() = {"NaN or infinite", format_count(statistics.non_finite)};
    return facts;
}

void draw_facts(Ui& ui, Rect area, std::string_view heading, const Facts& facts) {
    ui.heading(area.cut_top(ui.px(14), ui.px(4)), heading);
    const float line_height = std::floor(area.height / static_cast<float>(facts.size()));
    const TableText table{{}, static_cast<int>(facts.size()), [&facts](int row) {
                              return std::vector{facts[row].first, facts[row].second};
                          }};
    for (int row = 0; row < table.rows; ++row) {
        const auto& [name, value] = facts[row];
        Rect line = area.cut_top(line_height);
        if (Ui::is_under_cursor(line)) offer_row(ui, table, row);
        line.cut_right(ui.text(line, value, Font::Small, ui.colours.text, Align::Right));
        ui.text(line, name, Font::Small, ui.colours.muted);
    }
}

}  // namespace

void ChannelPanel::draw_large(Frame& frame, const Rect& area, const Explainer& deconv) {
    Ui& ui = frame.ui;
    const std::shared_ptr<const Figure>& shown = deconv.figure();
    if (!shows_deconv(frame)) {
        (frame.selection.layout().is_vector() ? draw_large_unit : draw_large_map)(frame, area);
    } else if (!deconv.refusal().empty()) {
        ui.paragraph(area, deconv.refusal(), Font::Small, ui.colours.muted);
    } else if (shown) {
        Rect rest = area;
        ui.text(rest.cut_bottom(ui.px(16), ui.px(2)), shown->summary, Font::Small, ui.colours.muted,
                Align::Centre);
        const Image& image = shown->pictures.back().image;
        const Rect place = fit_map(rest, {1, image.height, image.width});
        Painter::picture(
            place, deconv_.get(shown, {}, image.width > 64 ? Sampling::Smooth : Sampling::Sharp,
                               [&] { return image; }));
        ui.mark("channel.projection", place);
        ui.offer_picture(place);
    }
}

void ChannelPanel::draw(Frame& frame, Rect area, const Explainer& deconv) {
    Ui& ui = frame.ui;
    const TensorId layer = frame.selection.layer();
    const int channel = frame.selection.channel();
    const MapLayout layout = frame.selection.layout();
    if (layout.channels == 0) return;
    const float gap = ui.px(kPadding);
    draw_title(frame, area.cut_top(ui.px(kControlHeight), ui.px(kGap)));

    // In a low window the large map shrinks, and then the histogram and the figures give way.
    const std::vector<TensorId> stages = stages_in_sight(frame);
    const float stage_side =
        std::floor((area.width - (kStagesInARow - 1) * ui.px(kArrowWidth)) / kStagesInARow);
    const float stages_height = stages.size() > 1 ? stage_side + ui.px(kLine + 2) + gap : 0;
    const float facts_height = ui.px(18 + 5 * kLine);
    float spare = area.height - stages_height - facts_height - ui.px(56) - 2 * gap;
    const bool has_histogram = spare >= ui.px(kSmallestMap);
    if (!has_histogram) spare += ui.px(56) + gap;
    const bool has_facts = spare >= ui.px(kSmallestMap);
    if (!has_facts) spare += facts_height + gap;
    const bool is_number = layout.is_vector() && !shows_deconv(frame);
    draw_large(frame, area.cut_top(std::min(spare, is_number ? ui.px(110) : area.width), gap),
               deconv);
    if (stages.size() > 1)
        draw_stages(frame, area.cut_top(stages_height - gap, gap), stages, stage_side);

    if (!has_facts) return;
    const float stretch =
        std::clamp(area.height - facts_height - gap - ui.px(110), 0.0F, ui.px(40));
    Rect facts = area.cut_top(facts_height + stretch, gap);
    if (const auto filters = FilterPictures::of(frame.scene.model(), layer)) {
        Rect column = facts.cut_left(facts.height - ui.px(18), ui.px(16));
        ui.heading(column.cut_top(ui.px(14), ui.px(4)), filters->is_dense() ? "WEIGHTS" : "FILTER");
        draw_filter(frame, column, *filters, filter_);
        const Touch touch = ui.area("channel.filter", column);
        if (touch.hovered) {
            ui.tooltip(fmt::format("{} weights, bias {}", format_layout(filters->slices()),
                                   format_value(filters->bias(channel))),
                       "Click to see them large (2), or to edit them (Y).");
        }
        ui.offer_picture(column);
        if (touch.clicked) frame.commands.run("view.filters");
    }

    // One unit has no spread, so it is shown among all the layer's units.
    const auto& [values, statistics] = frame.selection.chosen_values();
    const auto count = static_cast<int>(values.size());
    const char* heading = layout.depth > 1 ? "THIS SLICE" : "THIS MAP";
    draw_facts(ui, facts, layout.is_vector() ? "ALL UNITS" : heading, facts_of(statistics, count));
    if (!has_histogram) return;
    area.height = std::min(area.height, ui.px(170));
    draw_histogram(ui, area, values, statistics,
                   layout.is_vector() ? std::optional(values[channel]) : std::nullopt);
}

}  // namespace convscope::app
