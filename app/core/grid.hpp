// Where the tiles of the zoomable grid lie on screen.
#pragma once

#include <optional>
#include <vector>

#include "engine/render/geometry.hpp"

namespace convscope::app {

struct Camera {
    float zoom = 1;            ///< At 1 the whole grid fits.
    Point centre{0.5F, 0.5F};  ///< The point in the middle of the canvas, in shares of the grid.
};

struct GridContent {
    int tiles = 0;
    int tile_width = 1;  ///< In values.
    int tile_height = 1;
};

class Grid {
public:
    /// Chooses the columns that make the tiles largest, and holds the camera within the grid.
    Grid(const Rect& canvas, const GridContent& content, const Camera& camera);

    const Camera& camera() const { return camera_; }
    Rect tile(int slot) const;
    std::optional<int> slot_at(Point point) const;
    std::vector<int> visible_slots() const;

    /// `anchor` stays where it is on screen.
    Camera zoomed(float factor, Point anchor) const;
    Camera dragged(Point by) const;
    /// Fills the canvas with one tile.
    Camera focused_on(int slot) const;
    /// Moves only if the tile's centre is out of sight.
    Camera revealing(int slot) const;

private:
    Point pitch() const { return fitted_pitch_ * camera_.zoom; }
    Point size() const;
    Point origin() const;
    Point centre_of(int slot) const;

    Rect canvas_;
    int tiles_;
    int columns_ = 1;
    int rows_ = 1;
    Point fitted_pitch_;
    float largest_zoom_ = 1;
    Camera camera_;
};

}  // namespace convscope::app
