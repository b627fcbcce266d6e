#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cpu {

/// Whether each filter sees one channel, and the next two functions can be used.
bool suits_depthwise(const ConvProblem& conv);

void convolve_depthwise(const ConvProblem& conv, const Buffers& buffers);
void carry_depthwise_back(const ConvProblem& conv, const Buffers& buffers);

}  // namespace convscope::kernels::cpu
