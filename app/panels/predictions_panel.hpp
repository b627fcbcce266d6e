#pragma once

#include "app/ui/frame.hpp"

namespace convscope::app {

/// The top classes with their bars. A click shows the class's unit.
void draw_predictions(Frame& frame, Rect area);

}  // namespace convscope::app
