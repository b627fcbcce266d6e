#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// An evolving population: its controls, its fitness, and its best individual's weights and bits.
void draw_evolve_view(Frame& frame, Rect area);

}  // namespace convscope::app
