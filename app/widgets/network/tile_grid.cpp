#include "app/widgets/network/tile_grid.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/number_grid.hpp"
#include "engine/graph/structure.hpp"

namespace convscope::app {
namespace {

constexpr float kZoomPerNotch = 1.3F;
constexpr float kSmallestLabelledTile = 64;

/// `slot` is the chosen channel's.
Camera after_commands(const Rect& canvas, const GridContent& content, Camera camera,
                      const CameraMove& move, int slot) {
    const auto grid = [&] { return Grid(canvas, content, camera); };
    if (move.focus_on_channel) camera = grid().focused_on(slot);
    if (move.reveal_channel) camera = grid().revealing(slot);
    const Point chosen = grid().tile(slot).centre();
    camera = grid().zoomed(move.zoom, canvas.contains(chosen) ? chosen : canvas.centre());
    return grid().dragged({move.pan.x * canvas.width, move.pan.y * canvas.height});
}

void label_tile(Frame& frame, const ChannelTile& tile) {
    Ui& ui = frame.ui;
    if (std::min(tile.rect.width, 1.5F * tile.rect.height) < ui.px(kSmallestLabelledTile)) return;
    const TensorId layer = frame.selection.layer();
    const std::string label = holds_classes(frame.scene, layer)
                                  ? frame.scene.model().label(tile.channel)
                                  : std::to_string(tile.channel);
    const float width = std::min(ui.text_width(label, Font::Small) + ui.px(8), tile.rect.width);
    const Rect tag{tile.rect.left, tile.rect.top, width, ui.px(16)};
    ui.fill(tag, IM_COL32(8, 9, 12, 170));
    ui.text(tag, label, Font::Small, IM_COL32(235, 238, 245, 255), Align::Centre);
}

void decorate(Frame& frame, std::span<const ChannelTile> tiles) {
    for (const ChannelTile& tile : tiles) label_tile(frame, tile);
    for (const Ablation& ablation : frame.scene.edits.ablations) {
        const auto changed = std::ranges::find(tiles, ablation.channel, &ChannelTile::channel);
        if (ablation.tensor == frame.selection.layer() && changed != tiles.end()) {
            frame.ui.outline(changed->rect.inset(frame.ui.px(2)), frame.ui.colours.error, 2);
        }
    }
    const WeightEdits& edits = frame.scene.edits.weights;
    const TensorId layer =
        edits.empty() ? 0 : stages_of(frame.scene.graph(), frame.selection.layer()).front();
    for (const ChannelTile& tile : tiles) {
        if (edits.lower_bound({layer, tile.channel, WeightId::kBias}) !=
            edits.lower_bound({layer, tile.channel + 1, WeightId::kBias}))
            frame.ui.outline(tile.rect.inset(frame.ui.px(2)), frame.ui.colours.error, 2);
    }
    const auto chosen = std::ranges::find(tiles, frame.selection.channel(), &ChannelTile::channel);
    if (chosen != tiles.end() && !Ui::is_figure())
        frame.ui.outline(chosen->rect, frame.ui.colours.accent, 2, 1);
}

/// On every layer of the chosen box's scale.
void mark_cell_of_box(Frame& frame, std::span<const ChannelTile> tiles) {
    const std::optional<Unit> cell = frame.selection.task.chosen_cell(frame.scene);
    const MapLayout layout = frame.selection.layout();
    if (!cell || !has_maps(frame.scene.graph(), cell->tensor)) return;
    const MapLayout scale = frame.scene.layout(cell->tensor);
    if (scale.height != layout.height || scale.width != layout.width) return;
    for (const ChannelTile& tile : tiles) {
        const Rect place = Cells{tile.rect, layout}.cell(cell->position);
        frame.ui.outline(place, IM_COL32(120, 225, 255, 255), 1.5F);
        frame.ui.mark("grid.cell", place);
    }
}

}  // namespace

TileGrid::Tiles TileGrid::steer(Frame& frame, const Rect& canvas, const GridContent& content,
                                bool has_values) {
    const std::vector<int> channels = frame.selection.ordered_channels();
    const auto chosen_slot =
        static_cast<int>(std::ranges::find(channels, frame.selection.channel()) - channels.begin());
    // Leaves room for the outline of a tile at the edge.
    const Rect inside = canvas.inset(frame.ui.px(2));
    Camera camera = after_commands(inside, content, frame.selection.camera,
                                   std::exchange(frame.selection.camera_move, {}), chosen_slot);
    const auto grid = [&] { return Grid(inside, content, camera); };

    const ImGuiIO& io = ImGui::GetIO();
    const Point cursor = from_imgui(io.MousePos);
    const Touch touch = frame.ui.area("grid", canvas);
    if (ImGui::IsItemActivated()) {
        was_dragged_ = false;
        is_double_click_ = ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
    }
    if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left)) {
        was_dragged_ = true;
        camera = grid().dragged(from_imgui(io.MouseDelta));
    }
    if (touch.hovered) camera = grid().zoomed(std::pow(kZoomPerNotch, io.MouseWheel), cursor);
    const std::optional<int> slot = touch.hovered ? grid().slot_at(cursor) : std::nullopt;
    if (slot && touch.clicked && !was_dragged_) {
        Probe clicked =
            probe_at_cursor(frame, frame.selection.layer(), {channels[*slot], grid().tile(*slot)});
        clicked.is_exact &= has_values;
        frame.selection.select_unit(clicked);
        if (is_double_click_)
            camera = grid().camera().zoom > 1 ? Camera{} : grid().focused_on(*slot);
    }

    const Grid placed = grid();
    frame.selection.camera = placed.camera();
    Tiles tiles;
    for (const int visible : placed.visible_slots())
        tiles.visible.push_back({channels[visible], placed.tile(visible)});
    if (slot && !ImGui::IsItemActive()) tiles.hovered = {channels[*slot], placed.tile(*slot)};
    if (!tiles.visible.empty()) frame.ui.mark("grid.first", tiles.visible.front().rect);
    frame.ui.mark("grid.chosen", placed.tile(chosen_slot));
    return tiles;
}

void TileGrid::draw_maps(Frame& frame, const Rect& canvas) {
    const TensorId layer = frame.selection.layer();
    const MapLayout layout = frame.selection.layout();
    const GridContent content =
        layout.is_signal ? GridContent{layout.channels, static_cast<int>(layout.aspect()), 1}
                         : GridContent{layout.channels, layout.width, layout.height};
    const Tiles tiles = steer(frame, canvas, content, true);
    const Clip clip(canvas);
    frame.maps.channels(frame.ui, layer, tiles.visible);
    for (const ChannelTile& tile : tiles.visible) draw_values(frame, layer, tile, canvas);
    decorate(frame, tiles.visible);
    mark_cell_of_box(frame, tiles.visible);
    if (tiles.hovered) draw_probe(frame, layer, *tiles.hovered);
}

void TileGrid::draw_filters(Frame& frame, const Rect& canvas, const FilterPictures& filters) {
    const Theme theme = frame.settings.theme;
    const GLuint sheet = frame.textures["filters.sheet"].get(
        frame.scene.loaded, {filters.layer(), static_cast<int>(theme), 0}, Sampling::Sharp,
        [&] { return filters.sheet(theme); });
    const GridContent content{filters.count(), filters.width(), filters.height()};
    if (const auto channel =
            draw_sheet(frame, canvas, content, sheet, filters.sheet_columns(), false)) {
        frame.ui.tooltip(fmt::format("Filter {}", *channel),
                         "Bias " + format_value(filters.bias(*channel)));
    }
}

std::optional<int> TileGrid::draw_sheet(Frame& frame, const Rect& canvas,
                                        const GridContent& content, GLuint sheet, int columns,
                                        bool has_values) {
    const float share = 1.0F / columns;
    return draw_tiles(frame, canvas, content, has_values, [&](const ChannelTile& tile) {
        const int row = tile.channel / columns;
        Painter::picture(tile.rect, sheet,
                         {tile.channel % columns * share, row * share, share, share});
    });
}

std::optional<int> TileGrid::draw_tiles(Frame& frame, const Rect& canvas,
                                        const GridContent& content, bool has_values,
                                        const std::function<void(const ChannelTile&)>& draw) {
    const Tiles tiles = steer(frame, canvas, content, has_values);
    const Clip clip(canvas);
    std::ranges::for_each(tiles.visible, draw);
    decorate(frame, tiles.visible);
    return tiles.hovered ? std::optional(tiles.hovered->channel) : std::nullopt;
}

}  // namespace convscope::app
