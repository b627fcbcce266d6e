// The part of the picture that does not depend on the unit in focus.
#pragma once

#include "app/views/connections/network_layout.hpp"

namespace convscope::app {

/// Names and sizes. A click on one chooses its layer.
void draw_column_headings(Frame& frame, const NetworkLayout& network);
/// Faint lines that hint at what reads what, and the arcs of skip connections.
void draw_wiring(Frame& frame, const NetworkLayout& network);
void draw_column_tiles(Frame& frame, const PlacedColumn& column);

}  // namespace convscope::app
