#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

/// Empty unless the precision is fp16, and a head has at most 64 values.
KernelVariants variants_for(const AttentionProblem& attention);

}  // namespace convscope::kernels::cuda
