// The words of a tour's step, and the way to the next.
#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Padding included.
float lesson_card_height(const Frame& frame, float width);

void draw_lesson_card(Frame& frame, Rect area);

}  // namespace convscope::app
