// Signed values that are in no tensor of the scene, such as gradients.
#pragma once

#include "app/widgets/network/frame.hpp"
#include "app/widgets/number_grid.hpp"

namespace convscope::app {

struct ValueGrid {
    std::vector<double> values;
    MapLayout shape;  ///< The last row may be short.
    float peak = 0;
};

using SharedGrid = std::shared_ptr<const ValueGrid>;

/// A map of this layout, or else a square of units.
SharedGrid make_grid(std::vector<double> values, const MapLayout& layout);
SharedGrid make_grid(std::span<const float> values, const MapLayout& layout);

/// As large as fits, with the numbers if they can be read. `id` names its texture.
Cells draw_grid(Frame& frame, const std::string& id, const Rect& area, const SharedGrid& grid);

/// Outlines a cell so that it shows on any colour.
void frame_cell(Ui& ui, const Rect& cell);

}  // namespace convscope::app
