// The gradients of weights. A bias is treated as a weight whose input is always 1.
//   convolution  few weights, each with a long sum: a warp takes one weight over part of the batch
//   dense        many weights, each with a short sum: a thread takes one, coalesced over outputs
#include <algorithm>

#include "kernels/common/learning.hpp"
#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kWarpsToFillGpu = 16384;

// Grid: weights and biases x parts.
__global__ void __launch_bounds__(kBlock)
    sum_over_maps(ConvProblem conv, Divisor by_width, Buffers buffers) {
    await_inputs();
    const int weights = conv.out_channels * conv.depth();
    const int index = thread_index() / kWarp;
    if (index >= weights + conv.out_channels) return;
    const bool is_bias = index >= weights;
    const int out = is_bias ? index - weights : index / conv.depth();
    const int k = is_bias ? 0 : index % conv.depth();
    const int in = out / conv.group_outputs() * conv.group_inputs() + k / conv.taps();
    const int ky = k % conv.taps() / conv.x.kernel;
    const int kx = k % conv.x.kernel;

    float sum = 0.0F;
    for (int pixel = threadIdx.x % kWarp; pixel < conv.out_plane(); pixel += kWarp) {
        const int y = by_width.divide(pixel);
        const int row = conv.y.source(y, ky);
        const int column = conv.x.source(pixel - y * conv.x.output, kx);
        if (!is_bias && !(conv.y.contains(row) && conv.x.contains(column))) continue;
        for (int image = blockIdx.y; image < conv.batch; image += gridDim.y) {
            const float* plane =
                buffers.forward_input + (image * conv.in_channels + in) * conv.in_plane();
            sum += buffers.input[(image * conv.out_channels + out) * conv.out_plane() + pixel] *
                   (is_bias ? 1.0F : plane[row * conv.x.input + column]);
        }
    }
    sum = reduce_warp(sum, Sum{});
    if (threadIdx.x % kWarp == 0)
        buffers.output[blockIdx.y * (weights + conv.out_channels) + index] = sum;
}

__global__ void sum_over_items(DenseProblem dense, Buffers buffers) {
    await_inputs();
    const int in = thread_index() / dense.outputs;
    const int out = thread_index() % dense.outputs;
    if (in > dense.inputs) return;
    float sum = 0.0F;
#pragma unroll 8
    for (int item = 0; item < dense.batch; ++item) {
        sum += buffers.input[item * dense.outputs + out] *
               (in == dense.inputs ? 1.0F : buffers.forward_input[item * dense.inputs + in]);
    }
    buffers.output[thread_index()] = sum;
}

}  // namespace

WeightGradient weight_gradient(const ConvProblem& conv) {
    const int sums = conv.out_channels * (conv.depth() + 1);
    const int parts = std::clamp(kWarpsToFillGpu / sums, 1, std::min(conv.batch, 32));
    return {[=](const Buffers& buffers) {
                launch(sum_over_maps, dim3(divide_up(sums, kBlock / kWarp), parts), kBlock,
                       buffers.stream, conv, Divisor(conv.x.output), buffers);
            },
            parts};
}

WeightGradient weight_gradient(const DenseProblem& dense) {
    return {with_threads((dense.inputs + 1) * dense.outputs, sum_over_items, dense)};
}

}  // namespace convscope::kernels::cuda
