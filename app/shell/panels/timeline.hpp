#pragma once

#include <span>

#include "app/widgets/network/kernel_cell.hpp"

namespace convscope::app {

constexpr float kTimelineHeight = 36;

/// The kernels of one pass over a ruler. The wheel zooms and a drag pans.
void draw_timeline(Frame& frame, Rect area, std::span<const KernelRow> rows);

}  // namespace convscope::app
