// A max pool and the LCN after it, in one kernel that writes both.
//
// A block pools a band of one plane into shared memory, with a row more on each side and a border
// of zeros, and normalises it from there.
#include <algorithm>

#include "kernels/cuda/pool.cuh"
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

constexpr int kBandValues = 4096;
constexpr int kBlocksEach = 6;

struct Bands {
    int rows;
    int per_plane;
    Divisor by_pitch;
};

/// For 3x3 windows with no padding before them. A window that runs over the edge repeats the last
/// row or column, which leaves its maximum as it is, and needs no test for each load.
__device__ float maximum_of_nine(const MaxPoolProblem& pool, const float* plane, int y, int x) {
    const int left = x * pool.x.stride;
    const int second = min(1, pool.x.input - 1 - left);
    const int third = min(2, pool.x.input - 1 - left);
    float best = -INFINITY;
#pragma unroll
    for (int ky = 0; ky < 3; ++ky) {
        const float* row =
            plane + (min(y * pool.y.stride + ky, pool.y.input - 1) * pool.x.input + left);
        best =
            larger_at_once(larger_at_once(best, row[0]), larger_at_once(row[second], row[third]));
    }
    return best;
}

bool is_plain_three(const Axis& axis) {
    return axis.kernel == 3 && axis.pad == 0 && axis.dilation == 1 &&
           axis.contains(axis.source(axis.output - 1, 0));
}

template <bool kIsPlainThree>
__global__ void __launch_bounds__(kBlock)
    pool_and_normalise(MaxPoolProblem pool, Bands bands, Buffers buffers) {
    __shared__ float pooled[kBandValues];
    const int plane = blockIdx.x / bands.per_plane;
    const int top = blockIdx.x % bands.per_plane * bands.rows;
    const int rows = min(bands.rows, pool.y.output - top);
    const int width = pool.x.output;
    const int pitch = width + 2;
    const float* input = buffers.input + plane * pool.y.input * pool.x.input;
    await_inputs();

#pragma unroll 2
    for (int i = threadIdx.x; i < (rows + 2) * pitch; i += kBlock) {
        const int row = bands.by_pitch.divide(i);
        const int y = top + row - 1;
        const int x = i - row * pitch - 1;
        const bool inside = y >= 0 && y < pool.y.output && x >= 0 && x < width;
        const auto maximum = [&] {
            return kIsPlainThree ? maximum_of_nine(pool, input, y, x)
                                 : window_maximum<kAnySize>(pool, input, y, x);
        };
        pooled[i] = inside ? maximum() : 0.0F;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < rows * pitch; i += kBlock) {
        const int row = bands.by_pitch.divide(i);
        const int x = i - row * pitch;
        if (x >= width) continue;
        const int index = (plane * pool.y.output + top + row) * width + x;
        if (buffers.output != buffers.fused) buffers.output[index] = pooled[i + pitch + 1];
        buffers.fused[index] =
            normalise_contrast(pooled + i, pooled + i + pitch, pooled + i + 2 * pitch);
    }
}

}  // namespace

KernelVariants variants_for(const PoolLcnProblem& both) {
    const MaxPoolProblem pool = both.pool;
    const int pitch = pool.x.output + 2;
    const int most_rows = kBandValues / pitch - 2;
    if (most_rows < 1) return {};
    // Short bands fill the GPU; long ones pool fewer rows twice.
    const int wanted = divide_up(kBlocksEach * multiprocessor_count(), pool.planes);
    const int rows =
        std::min(std::max(divide_up(pool.y.output, wanted), kBlock / pitch), most_rows);
    const Bands bands{rows, divide_up(pool.y.output, rows), Divisor(pitch)};
    const auto kernel = is_plain_three(pool.y) && is_plain_three(pool.x)
                            ? pool_and_normalise<true>
                            : pool_and_normalise<false>;
    return {{"one kernel", "Pools into shared memory, normalises from there, and writes both.",
             [=](const Buffers& buffers) {
                 launch(kernel, pool.planes * bands.per_plane, kBlock, buffers.stream, pool, bands,
                        buffers);
             }}};
}

}  // namespace convscope::kernels::cuda
