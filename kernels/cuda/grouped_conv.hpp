// Convolutions whose groups are too small for a matrix product's tiles.
#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

/// The variants for a depthwise or thinly grouped convolution; none for any other.
KernelVariants grouped_variants(const ConvProblem& conv);

}  // namespace convscope::kernels::cuda
