#include <algorithm>

#include "kernels/common/ceilings.hpp"
#include "kernels/cuda/gemm/tensor_core.cuh"
#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kRounds = 2048;
constexpr int kChains = 8;
constexpr int kProbeBlocksEach = 4;

__global__ void multiply_add(float* sink) {
    await_inputs();
    float sums[kChains] = {};
    const float factor = sink[0];
#pragma unroll 16
    for (int round = 0; round < kRounds; ++round) {
#pragma unroll
        for (int i = 0; i < kChains; ++i) sums[i] = sums[i] * factor + (i + 1.0F);
    }
    for (int i = 1; i < kChains; ++i) sums[0] += sums[i];
    sink[1 + thread_index()] = sums[0];
}

__global__ void multiply_fragments(float* sink) {
    await_inputs();
    float sums[kChains][4] = {};
    const unsigned one = 0x3C003C00 + threadIdx.x;
    const unsigned operands[4] = {one, one, one, one};
    for (int round = 0; round < kRounds; ++round) {
#pragma unroll
        for (int i = 0; i < kChains; ++i) multiply_halves(sums[i], operands, one + i, one);
    }
    for (int i = 1; i < kChains; ++i) sums[0][0] += sums[i][0];
    sink[1 + thread_index()] = sums[0][0];
}

/// The best time of a few runs in nanoseconds, so that count / time is in billions a second.
template <class Work>
double best_time_of(cudaStream_t stream, Work work) {
    const Event start = make_event();
    const Event end = make_event();
    float best = INFINITY;
    for (int round = 0; round < 4; ++round) {
        work();  // So that the timed launch does not wait for the host.
        check(cudaEventRecord(start.get(), stream), "starting a timer");
        work();
        check(cudaEventRecord(end.get(), stream), "stopping a timer");
        check(cudaEventSynchronize(end.get()), "measuring the GPU");
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "reading a timer");
        best = std::min(best, milliseconds);
    }
    return best * 1e6;
}

}  // namespace

Ceilings measure_ceilings() {
    constexpr std::size_t kBytes = 128 << 20;
    const Stream owner = make_stream();
    const cudaStream_t stream = owner.get();
    const DeviceArray<char> memory = allocate<char>(2 * kBytes);
    auto* const sink = reinterpret_cast<float*>(memory.get());
    check(cudaMemsetAsync(sink, 0, 2 * kBytes, stream), "clearing GPU memory");
    const double copying = best_time_of(stream, [&] {
        check(
            cudaMemcpyAsync(memory.get() + kBytes, sink, kBytes, cudaMemcpyDeviceToDevice, stream),
            "copying");
    });
    const int blocks = kProbeBlocksEach * multiprocessor_count();
    const auto rate_of = [&](void (*kernel)(float*), int products_per_thread) {
        return 2.0 * products_per_thread * kChains * kRounds * kBlock * blocks /
               best_time_of(stream, [&] { launch(kernel, blocks, kBlock, stream, sink); });
    };
    return {2.0 * kBytes / copying, rate_of(multiply_add, 1),
            rate_of(multiply_fragments, 16 * 8 * 16 / kWarp)};
}

}  // namespace convscope::kernels::cuda
