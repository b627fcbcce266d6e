#pragma once

#include "kernels/common/gpu.hpp"

namespace convscope::kernels::cuda {

/// The GPU in use, as far as this build's kernels can use it.
const Gpu& this_gpu();

}  // namespace convscope::kernels::cuda
