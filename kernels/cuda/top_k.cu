// TopK, with a block for each row. It finds the k-th key bit by bit, collects the keys from that
// one up, and places each by counting the larger ones.
#include "kernels/common/picking.hpp"
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

__global__ void select_top(TopKProblem top, Buffers buffers) {
    __shared__ int collected;
    await_inputs();
    const Rows& rows = top.rows;
    const float* values = buffers.input + rows.start(blockIdx.x);
    const auto key_at = [&](int i) { return top_key(values[i * rows.inner], i, top.is_largest); };
    if (threadIdx.x == 0) collected = 0;
    std::uint64_t least = 0;
    for (int bit = 63; bit >= 0; --bit) {
        const std::uint64_t trial = least | std::uint64_t{1} << bit;
        int count = 0;
        for (int i = threadIdx.x; i < rows.length; i += blockDim.x) count += key_at(i) >= trial;
        count = reduce_block(count, Sum{});
        if (count >= top.k) least = trial;
        if (count == top.k) break;
    }
    __syncthreads();
    // The keys differ, so the order in which they are collected does not reach the result.
    auto* keys = reinterpret_cast<std::uint64_t*>(buffers.workspace) + blockIdx.x * top.k;
    for (int i = threadIdx.x; i < rows.length; i += blockDim.x) {
        if (key_at(i) >= least) keys[atomicAdd(&collected, 1)] = key_at(i);
    }
    __syncthreads();
    for (int j = threadIdx.x; j < top.k; j += blockDim.x) {
        const std::uint64_t own = keys[j];
        int place = 0;
        for (int other = 0; other < top.k; ++other) place += keys[other] > own;
        buffers.output[top.picked().start(blockIdx.x) + place * rows.inner] = index_in_key(own);
    }
}

}  // namespace

KernelVariants variants_for(const TopKProblem& top) {
    constexpr int kWideRow = 2048;
    const auto run = [top](const Buffers& buffers) {
        launch(select_top, top.rows.rows(), top.rows.length > kWideRow ? 1024 : 128, buffers.stream,
               top, buffers);
    };
    return {{"bisect", "Finds each row's k-th value bit by bit, and sorts only those above it.",
             run, std::int64_t{2} * top.output_count()}};
}

}  // namespace convscope::kernels::cuda
