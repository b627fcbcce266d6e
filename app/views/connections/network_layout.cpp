#include "app/views/connections/network_layout.hpp"

#include <cmath>
#include <ranges>

#include "app/core/format.hpp"
#include "app/views/connections/shown_channels.hpp"
#include "app/widgets/network/layer_cell.hpp"
#include "app/widgets/number_grid.hpp"

namespace convscope::app {
namespace {

// In points.
constexpr float kLargestMap = 120;
constexpr float kSmallestMap = 13;
constexpr float kLargestUnit = 22;
constexpr float kUnitWidth = 14;
constexpr float kThinnestUnit = 2;
constexpr float kWidestLabel = 104;

/// Shares of the width. Links with weights fan out, and need more room than the others.
constexpr float kInputShare = 1.35F;
constexpr float kUnitsShare = 0.8F;
constexpr float kFanShare = 0.3F;

float share_of(const PlacedColumn& column) {
    if (column.is_picture) return kInputShare;
    return column.layout.is_vector() ? kUnitsShare : 1;
}

/// A block's output goes by the block's name where its own is too long: "layer1.0".
std::string column_name(const Frame& frame, TensorId tensor, float width) {
    const Graph& graph = frame.scene.graph();
    const std::vector<std::string>& modules = graph.tensors[tensor].modules;
    for (const std::string& module : std::views::reverse(modules)) {
        if (graph.find_layer(module) == tensor &&
            frame.ui.text_width(module, Font::Caption) <= width)
            return module;
    }
    return caption_within(frame, tensor, width);
}

float label_width(const Frame& frame, TensorId tensor) {
    const Model& model = frame.scene.model();
    if (!holds_classes(frame.scene, tensor) || model.card.is_binary) return 0;
    constexpr int kMeasured = 32;
    float widest = 0;
    for (int index = 0; index < std::min(model.class_count(), kMeasured); ++index)
        widest = std::max(widest, frame.ui.text_width(model.label(index), Font::Small));
    return std::min(widest, frame.ui.px(kWidestLabel)) + frame.ui.px(6);
}

/// How many of its channels a column has room for, with tiles up to `width` wide.
int slots_for(const Ui& ui, const PlacedColumn& column, float width, float height) {
    if (column.is_picture) return 1;
    const MapLayout& layout = column.layout;
    float least = ui.px(kSmallestMap + 2);
    float roomy = std::max(fit_map({0, 0, width, width}, layout).height + ui.px(4), least);
    if (layout.is_vector()) {
        least = ui.px(kThinnestUnit);
        roomy = ui.px(kUnitWidth + 4);
    }
    if (layout.channels * least <= height) return layout.channels;
    return std::clamp(static_cast<int>(height / roomy), 1, layout.channels);
}

void place_tiles(const Ui& ui, PlacedColumn& column, const Rect& room, float width) {
    const auto slots = static_cast<float>(std::max(column.slots(), 1));
    const float most = room.height / slots;
    if (column.layout.is_vector() && !column.is_picture) {
        column.pitch = std::min(most, ui.px(kLargestUnit + 12));
        const float gap = column.pitch >= ui.px(8) ? ui.px(3) : 0;
        const float height = std::min(column.pitch - gap, ui.px(kLargestUnit));
        column.tile_size = {std::round(std::max(height, ui.px(kUnitWidth))), height};
    } else {
        const float height = std::floor(std::min(most - ui.px(2), width));
        const Rect tile = fit_map({0, 0, width, std::max(height, 1.0F)}, column.layout);
        column.tile_size = {tile.width, tile.height};
        column.pitch = std::min(most, tile.height + ui.px(22));
    }
    const float height = column.pitch * (slots - 1) + column.tile_size.y;
    column.stack = {std::round(room.centre().x - column.tile_size.x / 2),
                    std::round(room.centre().y - height / 2), column.tile_size.x, height};
}

/// Returns the width of a column of maps.
float place_headings(const Frame& frame, std::vector<PlacedColumn>& columns, Rect row) {
    row.cut_right(columns.back().label_width * 0.8F);
    float shares = -kFanShare;
    for (const PlacedColumn& column : columns)
        shares += share_of(column) + (column.keeps_channels ? 0 : kFanShare);
    const float width = row.width / shares;
    row.left -= kFanShare * width;
    for (PlacedColumn& column : columns) {
        if (!column.keeps_channels) row.cut_left(kFanShare * width);
        column.heading = row.cut_left(share_of(column) * width);
    }
    // A heading may use the room above the fans on both its sides.
    for (std::size_t i = 1; i < columns.size(); ++i) {
        if (columns[i].keeps_channels || (i + 1 < columns.size() && columns[i + 1].keeps_channels))
            continue;
        columns[i].heading.left -= kFanShare * width / 2;
        columns[i].heading.width += kFanShare * width;
    }
    for (PlacedColumn& column : columns)
        column.name = column_name(frame, column.tensor, column.heading.width - frame.ui.px(10));
    return width;
}

}  // namespace

Rect PlacedColumn::tile(int slot) const {
    const float top = stack.top + pitch * slot;
    return {stack.left, std::round(top), tile_size.x,
            std::round(top + tile_size.y) - std::round(top)};
}

std::optional<int> PlacedColumn::slot_of(int channel) const {
    if (shows_all()) return is_picture ? 0 : channel;
    const auto found = std::ranges::find(channels, channel);
    if (found == channels.end()) return std::nullopt;
    return static_cast<int>(found - channels.begin());
}

std::optional<Rect> PlacedColumn::cell(const Unit& unit) const {
    const std::optional<int> slot = slot_of(unit.channel);
    if (!slot) return std::nullopt;
    return Cells{tile(*slot), layout}.cell(unit.position);
}

Rect PlacedColumn::reach() const {
    const float margin = layout.is_vector() ? stack.width / 2 : 0;
    return {stack.left - margin, stack.top, stack.width + margin + std::max(margin, label_width),
            stack.height};
}

Unit PlacedColumn::unit_at(Point point) const {
    const float down = point.y - stack.top + (pitch - tile_size.y) / 2;
    const int slot = std::clamp(static_cast<int>(down / pitch), 0, slots() - 1);
    const Cells cells{tile(slot), layout};
    return {tensor, channels[slot],
            cells.row_at(point.y) * layout.width + cells.column_at(point.x)};
}

std::optional<int> NetworkLayout::index_of(TensorId tensor) const {
    const auto found = std::ranges::find(columns, tensor, &Column::tensor);
    if (found == columns.end()) return std::nullopt;
    return static_cast<int>(found - columns.begin());
}

std::pair<int, int> NetworkLayout::family_of(int column) const {
    int first = column;
    int last = column;
    while (columns[first].keeps_channels) --first;
    while (last + 1 < std::ssize(columns) && columns[last + 1].keeps_channels) ++last;
    return {first, last};
}

NetworkLayout lay_out_network(const Frame& frame, std::span<const Column> chosen, Rect canvas) {
    const Scene& scene = frame.scene;
    const Ui& ui = frame.ui;
    NetworkLayout network;
    std::vector<PlacedColumn>& columns = network.columns;
    for (const Column& column : chosen) {
        PlacedColumn placed{column, scene.layout(column.tensor),
                            column.tensor == Graph::kInput && scene.picture};
        // Tiles of another kind come in other numbers.
        placed.keeps_channels = column.keeps_channels && !columns.back().is_picture &&
                                columns.back().layout.is_vector() == placed.layout.is_vector();
        columns.push_back(std::move(placed));
    }
    columns.back().label_width = label_width(frame, columns.back().tensor);
    const float width = place_headings(frame, columns, canvas.cut_top(ui.px(32), ui.px(4)));
    if (std::ranges::any_of(columns, [](const Column& each) { return each.skip_from.has_value(); }))
        network.skips = canvas.cut_top(ui.px(16), ui.px(2));

    const float side = std::round(std::min(0.8F * width, ui.px(kLargestMap)));
    for (int i = 0; i < std::ssize(columns); ++i) {
        PlacedColumn& column = columns[i];
        column.channels =
            column.keeps_channels
                ? columns[i - 1].channels
                : liveliest_channels(scene, columns[network.family_of(i).second].tensor,
                                     slots_for(ui, column, side, canvas.height));
        if (column.is_picture) column.channels = {0};
        place_tiles(ui, column,
                    {column.heading.left, canvas.top, column.heading.width, canvas.height},
                    column.is_picture ? std::round(1.6F * side) : side);
    }
    return network;
}

}  // namespace convscope::app
