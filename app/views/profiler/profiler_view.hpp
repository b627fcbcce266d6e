#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The kernel that makes the chosen layer: its figures, its ladder of variants, and the roofline.
void draw_kernel_view(Frame& frame, Rect area);

}  // namespace convscope::app
