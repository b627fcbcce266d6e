#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cpu {

/// Whether the convolution is depthwise, as the next two functions require.
bool suits_depthwise(const ConvProblem& conv);

void convolve_depthwise(const ConvProblem& conv, const Buffers& buffers);
void carry_depthwise_back(const ConvProblem& conv, const Buffers& buffers);

}  // namespace convscope::kernels::cpu
