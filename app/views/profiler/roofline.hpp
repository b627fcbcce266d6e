#pragma once

#include <span>

#include "app/widgets/network/kernel_cell.hpp"

namespace convscope::app {

/// Each kernel's rate against its work for each byte, under what this device delivers at most.
void draw_roofline(Frame& frame, Rect area, std::span<const KernelRow> rows,
                   const kernels::Ceilings& ceilings);

}  // namespace convscope::app
