#pragma once

#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {

constexpr int kAnySize = 0;

/// A window of a known size is unrolled, so that all its loads are in flight at once.
template <int kSize>
__device__ float window_maximum(const MaxPoolProblem& pool, const float* plane, int y, int x) {
    float best = -INFINITY;
#pragma unroll
    for (int ky = 0; ky < (kSize == kAnySize ? pool.y.kernel : kSize); ++ky) {
#pragma unroll
        for (int kx = 0; kx < (kSize == kAnySize ? pool.x.kernel : kSize); ++kx) {
            // As unsigned numbers, positions before the start also lie past the end.
            const unsigned row = pool.y.source(y, ky);
            const unsigned column = pool.x.source(x, kx);
            const bool inside = row < pool.y.input && column < pool.x.input;
            best = larger_at_once(best, inside ? plane[row * pool.x.input + column] : -INFINITY);
        }
    }
    return best;
}

}  // namespace convscope::kernels::cuda
