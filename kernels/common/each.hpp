// Small kernels that are written once, as a function of an index, and run on either device.
#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels {

namespace cuda {
/// Instantiated in cuda/each.cu.
template <class Work>
void run_each(const Work& work, CUstream_st* stream);
}  // namespace cuda

/// Calls `work(i)` for each `i` below `work.count()`, in any order.
template <class Work>
void run_each([[maybe_unused]] DeviceKind device, const Work& work,
              [[maybe_unused]] CUstream_st* stream) {
#if CONVSCOPE_WITH_CUDA
    if (device == DeviceKind::Cuda) return cuda::run_each(work, stream);
#endif
    [[maybe_unused]] constexpr int kWorthThreads = 8192;
    const int count = work.count();
#ifdef _OPENMP
#pragma omp parallel for if (count > kWorthThreads)
#endif
    for (int i = 0; i < count; ++i) work(i);
}

}  // namespace convscope::kernels
