#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The top classes with their bars. A click explains the class.
void draw_predictions(Frame& frame, Rect area);

}  // namespace convscope::app
