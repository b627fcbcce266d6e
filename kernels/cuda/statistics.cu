#include "kernels/common/statistics.hpp"
#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {
namespace {

/// Lets a kernel run beside its neighbours in the stream, which neither read nor write its memory.
/// It still ends after the one before it, so that whatever follows the last finds all of them done.
struct SideBySide {
    __device__ SideBySide() { let_next_kernel_start(); }
    __device__ ~SideBySide() {
        if (thread_index() == 0) await_kernel_before();
    }
};

// A block for each channel; two passes, so that the variance is taken about the mean.
__global__ void summarise(const float* values, int plane, int step, ChannelStatistics* out) {
    const SideBySide order;
    values += blockIdx.x * (step == 1 ? plane : 1);
    float negated_low = -INFINITY;
    float high = -INFINITY;
    double sum = 0;
    int zeros = 0;
    int finite = 0;
    for (int i = threadIdx.x; i < plane; i += blockDim.x) {
        const float value = values[i * step];
        if (!isfinite(value)) continue;
        negated_low = fmaxf(negated_low, -value);
        high = fmaxf(high, value);
        sum += value;
        zeros += value == 0.0F;
        ++finite;
    }
    finite = reduce_block(finite, Sum{});
    if (finite == 0) {
        if (threadIdx.x == 0) out[blockIdx.x] = {0, 0, 0, 0, 0, plane, 0};
        return;
    }
    const float low = -reduce_block(negated_low, Max{});
    high = reduce_block(high, Max{});
    zeros = reduce_block(zeros, Sum{});
    const auto mean = static_cast<float>(reduce_block(sum, Sum{}) / finite);

    double squares = 0;
    int peak = plane;
    for (int i = threadIdx.x; i < plane; i += blockDim.x) {
        const double offset = isfinite(values[i * step]) ? values[i * step] - mean : 0.0F;
        squares += offset * offset;
        if (values[i * step] == high) peak = min(peak, i);
    }
    const auto deviation = static_cast<float>(sqrt(reduce_block(squares, Sum{}) / finite));
    peak = reduce_block(peak, [](int a, int b) { return min(a, b); });
    if (threadIdx.x == 0)
        out[blockIdx.x] = {low, high, mean, deviation, zeros, plane - finite, peak};
}

// A thread for each channel of one value.
__global__ void summarise_units(const float* values, int count, ChannelStatistics* out) {
    const SideBySide order;
    const int unit = blockIdx.x * blockDim.x + threadIdx.x;
    if (unit >= count) return;
    const float value = values[unit];
    out[unit] = isfinite(value) ? ChannelStatistics{value, value, value, 0, value == 0.0F, 0, 0}
                                : ChannelStatistics{0, 0, 0, 0, 0, 1, 0};
}

}  // namespace

void channel_statistics(const float* values, int channels, int plane, ChannelStatistics* out,
                        CUstream_st* stream, bool is_interleaved) {
    if (plane == 1)
        return launch(summarise_units, divide_up(channels, kBlock), kBlock, stream, values,
                      channels, out);
    constexpr int kWideBlock = 1024;
    const int threads = plane > 2 * kWideBlock ? kWideBlock : plane > kBlock ? kBlock : kWarp;
    launch(summarise, channels, threads, stream, values, plane, is_interleaved ? channels : 1, out);
}

}  // namespace convscope::kernels::cuda
