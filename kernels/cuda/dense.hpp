#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

/// A block for each output, with the weights as [output][input]. The bias may be null.
Variant reduction_variant(const DenseProblem& dense);

}  // namespace convscope::kernels::cuda
