#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The sliders that distort the input, and how the layers and the prediction change over the sweep
/// of one of them.
void draw_distort_view(Frame& frame, Rect area);

}  // namespace convscope::app
