#pragma once

#include "app/widgets/network/frame.hpp"
#include "engine/render/filter_pictures.hpp"

namespace convscope::app {

/// The zoomable grid of a layer's channels or filters.
class TileGrid {
public:
    void draw_maps(Frame& frame, const Rect& canvas);
    void draw_filters(Frame& frame, const Rect& canvas, const FilterPictures& filters);

    /// From a texture that has `columns` tiles to a row, and as many rows. Returns the channel
    /// under the cursor.
    std::optional<int> draw_sheet(Frame& frame, const Rect& canvas, const GridContent& content,
                                  GLuint sheet, int columns, bool has_values);
    /// The same, with `draw` called for each tile in sight.
    std::optional<int> draw_tiles(Frame& frame, const Rect& canvas, const GridContent& content,
                                  bool has_values,
                                  const std::function<void(const ChannelTile&)>& draw);

private:
    struct Tiles {
        std::vector<ChannelTile> visible;
        std::optional<ChannelTile> hovered;
    };

    /// `has_values` says that a click may also choose one value of the tile.
    /// Moves the camera as the mouse and the commands ask, and chooses a channel on a click.
    Tiles steer(Frame& frame, const Rect& canvas, const GridContent& content, bool has_values);

    bool was_dragged_ = false;
    bool is_double_click_ = false;
};

}  // namespace convscope::app
