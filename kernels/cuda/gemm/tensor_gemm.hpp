// Convolutions and batched dense layers on tensor cores.
#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

/// This GPU's tensor-core variants for the problem, if any. `is_dense` says that the weights are
/// [input][output].
KernelVariants tensor_core_variants(const ConvProblem& conv, bool is_dense);

}  // namespace convscope::kernels::cuda
