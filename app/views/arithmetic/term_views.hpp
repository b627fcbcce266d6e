// The terms of each kind of breakdown. A click on an input goes to that value's own breakdown.
#pragma once

#include "app/widgets/network/frame.hpp"
#include "engine/arithmetic/value_breakdown.hpp"

namespace convscope::app {

/// Patch, filter and products for one input channel.
void draw_products(Frame& frame, Rect area, const ValueBreakdown& breakdown, int part);

/// A bar for each input channel. Returns the part that is now chosen.
int draw_channel_sums(Frame& frame, Rect area, const ValueBreakdown& breakdown, int part);

float window_side(const Ui& ui, const Rect& area, const ValueBreakdown& breakdown);
void draw_window(Frame& frame, Rect area, const ValueBreakdown& breakdown);
void draw_term_table(Frame& frame, Rect area, const ValueBreakdown& breakdown);
void draw_curve(Frame& frame, const Rect& area, const ValueBreakdown& breakdown);

}  // namespace convscope::app
