// Small kernels that are written once, as a function of an index, and run on either device.
#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels {

/// Work by rows and columns, which spares a CPU the divisions that would take an index apart.
template <class Work>
concept Grid = requires(const Work& work) { work.columns(); };

namespace cuda {
/// Instantiated in cuda/each.cu.
template <class Work>
void run_each(const Work& work, CUstream_st* stream);
}  // namespace cuda

/// Calls `work(i)` for each `i` below `work.count()`, or `work(row, column)` for each cell of a
/// Grid, in any order. Work with a `run_on_cpu()` has a quicker way to the same result there.
template <class Work>
void run_each([[maybe_unused]] DeviceKind device, const Work& work,
              [[maybe_unused]] CUstream_st* stream) {
#if CONVSCOPE_WITH_CUDA
    if (device == DeviceKind::Cuda) return cuda::run_each(work, stream);
#endif
    if constexpr (requires { work.run_on_cpu(); }) {
        if (device == DeviceKind::Cpu) return work.run_on_cpu();
    }
    [[maybe_unused]] constexpr int kWorthThreads = 8192;
    const int count = work.count();
    int columns = 1;
    if constexpr (Grid<Work>) columns = work.columns();
    const int rows = count / columns;
#ifdef _OPENMP
#pragma omp parallel for if (count > kWorthThreads)
#endif
    for (int row = 0; row < rows; ++row) {
        if constexpr (Grid<Work>) {
            for (int column = 0; column < columns; ++column) work(row, column);
        } else {
            work(row);
        }
    }
}

}  // namespace convscope::kernels
