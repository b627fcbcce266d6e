#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

KernelVariants variants_for(const ChainProblem& chain);

/// The room that `as_nhwc` may need, in floats.
std::int64_t conversion_floats(const Rows& maps, Precision precision);

/// An input in NHWC: `nhwc` if that is set, or else `nchw`, converted into `room` if it has to be.
const void* as_nhwc(const Rows& maps, Precision precision, const float* nchw, const void* nhwc,
                    float* room, CUstream_st* stream);

/// Adds `parts` tensors, which lie one after another as float32 in NHWC, and finishes the sum.
void finish_parts(const Rows& maps, int parts, const float* partials, const Buffers& buffers);

}  // namespace convscope::kernels::cuda
