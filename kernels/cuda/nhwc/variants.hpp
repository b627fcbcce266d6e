// Kernels in which a thread takes eight channels of a pixel, so that they can read and write NHWC.
// Each list is empty if the problem does not suit.
#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

KernelVariants octet_variants(const ConvProblem& depthwise);
KernelVariants octet_variants(const MaxPoolProblem& pool);
KernelVariants octet_variants(const NormaliseProblem& norm);

/// Lets a global average pool's variant read NHWC too.
Variant reading_either(const ReduceProblem& mean, Variant of_nchw);

}  // namespace convscope::kernels::cuda
