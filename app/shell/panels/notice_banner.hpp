#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The document's message, if it has one, floating at the top of `over`.
void draw_notice(Frame& frame, const Rect& over);

}  // namespace convscope::app
