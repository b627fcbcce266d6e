// In which forms each tensor is stored, and where.
#pragma once

#include "engine/runtime/plan/plan.hpp"

namespace convscope {

/// Sets the plan's offsets and sizes from its forward steps. A tensor is float32 in NCHW if it is
/// kept or some kernel needs that, and has an NHWC form if that spares a kernel a conversion.
void place_tensors(Plan& plan);

/// Sets a forward step's offsets, and counts its bytes.
void locate_buffers(const Plan& plan, Step& step);

}  // namespace convscope
