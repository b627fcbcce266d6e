#include "app/views/connections/column_drawing.hpp"

#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "app/widgets/network/layer_cell.hpp"

namespace convscope::app {
namespace {

std::string column_size(const Ui& ui, const PlacedColumn& column) {
    if (column.shows_all()) return format_layout(column.layout, true);
    const std::string roomy = fmt::format("{} of {}", column.slots(), column.layout.channels);
    return ui.text_width(roomy, Font::Tiny) <= column.heading.width
               ? roomy
               : fmt::format("{}/{}", column.slots(), column.layout.channels);
}

/// The heights of up to `most` tiles, evenly spread.
std::vector<float> some_levels(const PlacedColumn& column, int most) {
    const int count = std::min(column.slots(), most);
    std::vector<float> levels(count);
    for (int i = 0; i < count; ++i)
        levels[i] = column.tile(i * (column.slots() - 1) / std::max(count - 1, 1)).centre().y;
    return levels;
}

void draw_faint_links(const Ui& ui, const PlacedColumn& from, const PlacedColumn& to) {
    const float left = from.stack.right() + ui.px(2);
    const float right = to.stack.left - ui.px(3);
    if (to.keeps_channels) {
        for (const float level : some_levels(to, 32))
            ui.line({left, level}, {right, level}, with_opacity(ui.colours.faint, 0.22F));
    } else if (to.mixes_channels) {
        const std::vector<float> ends = some_levels(to, 8);
        for (const float start : some_levels(from, 8)) {
            for (const float end : ends)
                ui.bend({left, start}, {right, end}, with_opacity(ui.colours.faint, 0.1F));
        }
    }
}

void draw_skip_arc(Frame& frame, const Rect& band, const PlacedColumn& from,
                   const PlacedColumn& to) {
    constexpr int kSteps = 16;
    Ui& ui = frame.ui;
    const float left = from.stack.centre().x + ui.px(4);
    const Rect box{left, band.top, to.stack.centre().x - ui.px(4) - left, band.height};
    std::array<Point, kSteps + 1> arc;
    for (int i = 0; i <= kSteps; ++i) {
        const float angle = std::numbers::pi_v<float> * i / kSteps;
        arc[i] = {box.centre().x - std::cos(angle) * box.width / 2,
                  box.bottom() - ui.px(3) - std::sin(angle) * (box.height - ui.px(4))};
    }
    ui.polyline(arc, ui.colours.pool, 1.2F);
    ui.dot(arc.back(), 2.5F, ui.colours.pool);
    if (!ui.area(fmt::format("connections.skip.{}", to.tensor), box).hovered) return;
    ui.tooltip("Skip connection, or parallel branches",
               fmt::format("More than one path leads from {} to {}. A link that goes round the "
                           "filters is dashed.",
                           from.name, to.name));
}

void draw_class_names(Frame& frame, const PlacedColumn& column) {
    Ui& ui = frame.ui;
    if (column.label_width == 0 || column.pitch < ui.px(12)) return;
    const std::vector<Prediction>& top = frame.scene.top;
    for (int slot = 0; slot < column.slots(); ++slot) {
        const Rect tile = column.tile(slot);
        const bool is_top = !top.empty() && top.front().index == column.channels[slot];
        ui.text({tile.right() + ui.px(6), tile.top, column.label_width - ui.px(6), tile.height},
                frame.scene.model().label(column.channels[slot]), Font::Small,
                is_top ? ui.colours.text : ui.colours.muted);
    }
}

}  // namespace

void draw_column_headings(Frame& frame, const NetworkLayout& network) {
    Ui& ui = frame.ui;
    for (const PlacedColumn& column : network.columns) {
        const bool is_chosen = column.tensor == frame.selection.layer();
        const Touch touch =
            ui.row(fmt::format("connections.layer.{}", column.tensor), column.heading, is_chosen);
        Rect rest = column.heading;
        ui.text(rest.cut_top(ui.px(18)), column.name, Font::Caption,
                is_chosen ? ui.colours.accent : ui.colours.text, Align::Centre);
        ui.text(rest.cut_top(ui.px(12)), column_size(ui, column), Font::Tiny, ui.colours.muted,
                Align::Centre);
        respond_as_layer(frame, column.tensor, touch);
    }
}

void draw_wiring(Frame& frame, const NetworkLayout& network) {
    for (std::size_t i = 1; i < network.columns.size(); ++i) {
        const PlacedColumn& column = network.columns[i];
        draw_faint_links(frame.ui, network.columns[i - 1], column);
        if (column.skip_from)
            draw_skip_arc(frame, network.skips, network.columns[*column.skip_from], column);
    }
}

void draw_column_tiles(Frame& frame, const PlacedColumn& column) {
    Ui& ui = frame.ui;
    std::vector<ChannelTile> tiles(column.slots());
    for (int slot = 0; slot < column.slots(); ++slot)
        tiles[slot] = {column.channels[slot], column.tile(slot)};
    if (column.is_picture) {
        frame.maps.input(column.stack);
    } else {
        frame.maps.channels(ui, column.tensor, tiles);
    }
    if (column.pitch <= column.tile_size.y) {
        ui.outline(column.stack, ui.colours.line, 1);
    } else {
        for (const ChannelTile& tile : tiles) ui.outline(tile.rect, ui.colours.line, 1);
    }
    draw_class_names(frame, column);
}

}  // namespace convscope::app
