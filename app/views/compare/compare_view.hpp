#pragma once

#include "app/views/compare/comparison.hpp"
#include "app/widgets/network/frame.hpp"
#include "app/widgets/network/tile_grid.hpp"
#include "app/widgets/picture_row.hpp"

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
