// The table of kernel variants that the planner, the tests, the benchmark and the window read.
#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels {

/// The variants that suit `problem` on `device`, from naive to tuned. The last one is shipped.
/// Empty only for CUDA in a build without it.
KernelVariants variants_for(DeviceKind device, const Problem& problem);

/// The same for carrying a gradient back from the problem's output to its input.
KernelVariants backward_variants_for(DeviceKind device, const Problem& problem);

}  // namespace convscope::kernels
