// The gradient of a dense layer's input: a warp takes one row of weights, for up to eight items.
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

constexpr int kBackwardWarps = kBlock / kWarp;
constexpr int kBlockColumns = kWarp * 4;

template <int kItems>
__global__ void __launch_bounds__(kBlock) carry_rows_back(DenseProblem dense, Buffers buffers) {
    await_inputs();
    const int row = blockIdx.x * kBackwardWarps + threadIdx.x / kWarp;
    if (row >= dense.inputs) return;
    const int lane = threadIdx.x % kWarp;
    for (int first = blockIdx.y * kItems; first < dense.batch; first += gridDim.y * kItems) {
        float sums[kItems] = {};
#pragma unroll 4
        for (int column = lane * 4; column < dense.outputs; column += kBlockColumns) {
            const float4 w =
                load_four<true>(buffers.weights + row * dense.outputs, column, dense.outputs);
#pragma unroll
            for (int i = 0; i < kItems; ++i) {
                const float* gradient =
                    buffers.input + min(first + i, dense.batch - 1) * dense.outputs;
                const float4 g = load_four(gradient, column, dense.outputs);
                sums[i] += w.x * g.x + w.y * g.y + w.z * g.z + w.w * g.w;
            }
        }
#pragma unroll
        for (int i = 0; i < kItems; ++i) {
            const float sum = reduce_warp(sums[i], Sum{});
            if (lane == 0 && first + i < dense.batch)
                buffers.output[(first + i) * dense.inputs + row] = sum;
        }
    }
}

template <int kItems>
void carry_back(const DenseProblem& dense, const Buffers& buffers) {
    const dim3 grid(divide_up(dense.inputs, kBackwardWarps),
                    min(divide_up(dense.batch, kItems), kLargestGridSide));
    launch(carry_rows_back<kItems>, grid, kBlock, buffers.stream, dense, buffers);
}

}  // namespace

KernelVariants backward_variants_for(const DenseProblem& dense) {
    const auto carry = dense.batch == 1 ? carry_back<1> : carry_back<8>;
    return {{.name = "warp per row",
             .summary = "A warp reads one input's weights, coalesced, and reduces with shuffles.",
             .run = [=](const Buffers& buffers) { carry(dense, buffers); }}};
}

}  // namespace convscope::kernels::cuda
