// The table of kernel variants that the planner, the tests, the benchmark and the window read.
#pragma once

#include "kernels/common/occlusion.hpp"
#include "kernels/common/statistics.hpp"
#include "kernels/common/variant.hpp"

namespace convscope::kernels {

/// The variants that suit `problem` on `device`, from naive to tuned. The last one is shipped.
/// Where several are tuned, a cost model orders them. Empty only for attention, and for CUDA in a
/// build without it.
KernelVariants variants_for(DeviceKind device, const Problem& problem);

/// The variants of the backward pass, which takes a gradient from the output to the input.
KernelVariants backward_variants_for(DeviceKind device, const Problem& problem);

/// Gives a variant that has no epilogue a second kernel, which applies one to `output`.
Variant followed_by_epilogue(DeviceKind device, Variant variant);

/// The type of the NHWC tensors that the device's variants read, for problems of this precision.
Precision nhwc_precision(DeviceKind device, Precision wanted);

/// These two kernels are not layers, and run on either device.
void channel_statistics(DeviceKind device, const float* values, int channels, int plane,
                        ChannelStatistics* out, CUstream_st* stream, bool is_interleaved = false);
void occlude(DeviceKind device, const OcclusionProblem& problem, const float* image,
             const Square* squares, float* output, CUstream_st* stream);

}  // namespace convscope::kernels
