#pragma once

#include "app/panels/tile_grid.hpp"
#include "app/ui/frame.hpp"

namespace convscope::app {

/// The middle of the window: the chosen layer's maps, filters or overlay, and their controls.
class LayerPanel {
public:
    void draw(Frame& frame, Rect area);

private:
    void draw_filters(Frame& frame, const Rect& canvas);

    TileGrid grid_;
    CachedTexture weights_;
};

}  // namespace convscope::app
