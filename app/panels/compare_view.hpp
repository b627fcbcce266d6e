#pragma once

#include "app/panels/picture_row.hpp"
#include "app/panels/tile_grid.hpp"
#include "app/state/comparison.hpp"
#include "app/ui/frame.hpp"

namespace convscope::app {

/// The chosen layer against the pinned input, or against the pass with nothing changed.
class CompareView {
public:
    void draw(Frame& frame, Rect area, TileGrid& grid);

private:
    void refresh(const Frame& frame);

    std::weak_ptr<const Scene> scene_;
    std::tuple<TensorId, int, Theme, Palette> made_for_;
    std::shared_ptr<const Comparison> comparison_;
    PictureRow pictures_;
    CachedTexture sheet_;
};

}  // namespace convscope::app
