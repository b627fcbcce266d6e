// Where each column, map and unit lies in the picture of the whole network.
#pragma once

#include "app/widgets/network/frame.hpp"
#include "engine/arithmetic/columns.hpp"

namespace convscope::app {

struct PlacedColumn : Column {
    MapLayout layout;
    bool is_picture = false;  ///< The input, whose channels are all in one tile.
    Rect heading;
    std::string name;
    Rect stack;  ///< Around all its tiles.
    Point tile_size;
    float pitch = 0;
    float label_width = 0;      ///< For the names of classes, right of the tiles.
    std::vector<int> channels;  ///< Those in sight, from the top.

    int slots() const { return static_cast<int>(channels.size()); }
    bool shows_all() const { return is_picture || slots() == layout.channels; }
    Rect tile(int slot) const;
    std::optional<int> slot_of(int channel) const;
    /// Where the unit lies, if it is in sight.
    std::optional<Rect> cell(const Unit& unit) const;
    /// The part that answers to the cursor.
    Rect reach() const;
    /// The nearest unit.
    Unit unit_at(Point point) const;
};

struct NetworkLayout {
    std::vector<PlacedColumn> columns;
    Rect skips;  ///< The band for the arcs of skip connections.

    std::optional<int> index_of(TensorId tensor) const;
    /// The first and the last of the neighbours that show the same channels as this column.
    std::pair<int, int> family_of(int column) const;
};

NetworkLayout lay_out_network(const Frame& frame, std::span<const Column> chosen, Rect canvas);

}  // namespace convscope::app
