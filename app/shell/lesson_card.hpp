// The words of a tour's step, and the way to the next.
#pragma once

#include "app/shell/lesson.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Padding included.
float lesson_card_height(const Frame& frame, const Lesson& lesson, float width);

void draw_lesson_card(Frame& frame, Lesson& lesson, Rect area);

}  // namespace convscope::app
