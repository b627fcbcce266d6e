// Reductions and normalisation.
//   thread per row  coalesced where neighbouring rows interleave, but needs a great many rows
//   warp per row    32 lanes read along a row, and combine with shuffles
//   block per row   for a few long rows
//   by fours        a global average pool, with 16-byte loads
//   in registers    see nhwc/layer_norm.cu
// LRN has a thread for each value.
#include "kernels/common/lrn.hpp"
#include "kernels/common/rows.hpp"
#include "kernels/cuda/nhwc/variants.hpp"
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

constexpr int kShortestWarpRow = 8;
constexpr int kShortestBlockRow = 1024;
constexpr int kRowsThatFillAGpu = 16384;

template <int kThreads>
struct Together {
    using Number = float;
    static constexpr int kSize = kThreads;

    __device__ static int first() { return threadIdx.x % kSize; }
    __device__ static float sum(float value) { return combined(value, Sum{}); }
    __device__ static float product(float value) {
        return combined(value, [](float a, float b) { return a * b; });
    }
    __device__ static float largest(float value) {
        return combined(value, [](float a, float b) { return larger(a, b); });
    }

    template <class Combine>
    __device__ static float combined(float value, Combine combine) {
        if constexpr (kSize == kBlock) return reduce_block(value, combine);
        return kSize == kWarp ? reduce_warp(value, combine) : value;
    }
};

template <class RowProblem, int kThreads, bool kBackward>
__global__ void run_rows(RowProblem problem, Buffers buffers) {
    await_inputs();
    const int row = blockIdx.x * (kBlock / kThreads) + threadIdx.x / kThreads;
    if (row >= problem.rows.rows()) return;
    if constexpr (kBackward) {
        run_row_backward<Together<kThreads>>(problem, buffers, row);
    } else {
        run_row<Together<kThreads>>(problem, buffers, row);
    }
}

template <int kThreads, bool kBackward, class RowProblem>
Variant variant(std::string_view name, std::string_view summary, const RowProblem& problem) {
    return {name, summary, [problem](const Buffers& buffers) {
                launch(run_rows<RowProblem, kThreads, kBackward>,
                       divide_up(problem.rows.rows(), kBlock / kThreads), kBlock, buffers.stream,
                       problem, buffers);
            }};
}

template <bool kBackward, class RowProblem>
KernelVariants row_variants(const RowProblem& problem) {
    const Rows& rows = problem.rows;
    KernelVariants variants{
        variant<1, kBackward>("thread per row", "One thread for each row.", problem)};
    if (rows.length < kShortestWarpRow || (rows.inner > 1 && rows.rows() >= kRowsThatFillAGpu)) {
        return variants;
    }
    variants.push_back(variant<kWarp, kBackward>(
        "warp per row", "A warp shares each row, and combines with shuffles.", problem));
    if (rows.length >= kShortestBlockRow) {
        variants.push_back(
            variant<kBlock, kBackward>("block per row", "A block shares each long row.", problem));
    }
    return variants;
}

/// A row of `inner` one is summed from four values at a time, by `kThreads` threads.
template <int kThreads>
__global__ void __launch_bounds__(kBlock) mean_by_fours(Rows rows, Buffers buffers) {
    await_inputs();
    const int row = thread_index() / kThreads;
    if (row >= rows.outer) return;
    const auto* fours = reinterpret_cast<const float4*>(buffers.input + row * rows.length);
    float sum = 0.0F;
#pragma unroll 8
    for (int i = threadIdx.x % kThreads; i < rows.length / 4; i += kThreads) {
        const float4 four = fours[i];
        sum += (four.x + four.y) + (four.z + four.w);
    }
    sum = Together<kThreads>::sum(sum);
    if (threadIdx.x % kThreads == 0) buffers.output[row] = sum / rows.length;
}

__global__ void respond(LrnProblem lrn, Buffers buffers) {
    await_inputs();
    const int i = thread_index();
    if (i >= lrn.output_count()) return;
    const float* at = buffers.input + i;
    buffers.output[i] = *at * lrn_factor(lrn, lrn_base(lrn, at, lrn.channel_of(i)));
}

__global__ void respond_back(LrnProblem lrn, Buffers buffers) {
    await_inputs();
    const int i = thread_index();
    if (i >= lrn.output_count()) return;
    buffers.output[i] = lrn_gradient(lrn, buffers.forward_input + i, buffers.forward_output + i,
                                     buffers.input + i, lrn.channel_of(i));
}

KernelVariants reduce_variants(const ReduceProblem& reduce) {
    const Rows& rows = reduce.rows;
    KernelVariants variants = row_variants<false>(reduce);
    if (reduce.reduction != Reduction::Mean || rows.inner > 1 || rows.length % 4 != 0 ||
        rows.length < 2 * kWarp)
        return variants;
    const int threads = rows.length >= kShortestBlockRow ? kBlock : kWarp;
    variants.push_back(
        {"by fours", "A warp or a block shares each row, with several loads of 16 bytes in flight.",
         [=](const Buffers& buffers) {
             launch(threads == kWarp ? mean_by_fours<kWarp> : mean_by_fours<kBlock>,
                    divide_up(rows.outer, kBlock / threads), kBlock, buffers.stream, rows, buffers);
         }});
    return variants;
}

}  // namespace

KernelVariants variants_for(const ReduceProblem& reduce) {
    KernelVariants variants = reduce_variants(reduce);
    variants.back() = reading_either(reduce, variants.back());
    return variants;
}
KernelVariants backward_variants_for(const ReduceProblem& reduce) {
    return row_variants<true>(reduce);
}
KernelVariants variants_for(const NormaliseProblem& norm) {
    KernelVariants variants = row_variants<false>(norm);
    for (Variant& variant : octet_variants(norm)) variants.push_back(std::move(variant));
    return variants;
}
KernelVariants backward_variants_for(const NormaliseProblem& norm) {
    return row_variants<true>(norm);
}

KernelVariants variants_for(const LrnProblem& lrn) {
    return {{"by value", "One thread for each value; its neighbours come from the cache.",
             with_threads(lrn.output_count(), respond, lrn)}};
}

KernelVariants backward_variants_for(const LrnProblem& lrn) {
    return {{"by value", "Each value collects from the channels that it damped.",
             with_threads(lrn.output_count(), respond_back, lrn)}};
}

}  // namespace convscope::kernels::cuda
