// Convolutions and batched dense layers as tiled products of NHWC operands.
#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

/// This GPU's tiled variants, slowest first by the cost model. `is_dense` says that the weights are
/// [input][output].
KernelVariants tile_variants(const ConvProblem& conv, bool is_dense);

}  // namespace convscope::kernels::cuda
