#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The height that the panel wants at this width, padding included.
float timing_panel_height(const Frame& frame, float width);

/// The pass as a timeline of kernels, and their table.
void draw_timings(Frame& frame, Rect area);

}  // namespace convscope::app
