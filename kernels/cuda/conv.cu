// Convolution.
//   naive          a thread for each output; two loads for each multiply-add
//   implicit GEMM  tiles in shared memory and sums in registers; each load serves 64 products
//   split-K        a 13x13 layer has too few tiles for the GPU, so blocks also share out each sum
#include "kernels/cuda/common.cuh"
#include "kernels/cuda/implicit_gemm.hpp"
#include "kernels/cuda/ladders.hpp"

namespace convscope::kernels::cuda {
namespace {

__global__ void convolve_naive(ConvProblem conv, Buffers buffers) {
    const int index = thread_index();
    if (index >= conv.output_count()) return;
    const int x = index % conv.x.output;
    const int y = index / conv.x.output % conv.y.output;
    const int channel = index / conv.out_plane() % conv.out_channels;
    const int image = index / conv.out_plane() / conv.out_channels;
    const int first_input = channel / conv.group_outputs() * conv.group_inputs();
    const float* plane = buffers.input + (image * conv.in_channels + first_input) * conv.in_plane();
    const float* weight = buffers.weights + channel * conv.depth();

    float sum = buffers.bias ? buffers.bias[channel] : 0.0F;
    for (int in = 0; in < conv.group_inputs(); ++in, plane += conv.in_plane()) {
        for (int ky = 0; ky < conv.y.kernel; ++ky) {
            for (int kx = 0; kx < conv.x.kernel; ++kx, ++weight) {
                const int row = conv.y.source(y, ky);
                const int column = conv.x.source(x, kx);
                if (conv.y.contains(row) && conv.x.contains(column)) {
                    sum += plane[row * conv.x.input + column] * *weight;
                }
            }
        }
    }
    store_sum(buffers, index, sum);
}

/// [output][depth] to [group][depth][output of the group].
std::vector<float> outputs_last(const ConvProblem& conv, const float* weights) {
    const int depth = conv.depth();
    const int outputs = conv.group_outputs();
    std::vector<float> packed(static_cast<std::size_t>(conv.out_channels) * depth);
    for (int channel = 0; channel < conv.out_channels; ++channel) {
        float* column = &packed[channel / outputs * depth * outputs + channel % outputs];
        for (int k = 0; k < depth; ++k) column[k * outputs] = weights[channel * depth + k];
    }
    return packed;
}

}  // namespace

Ladder ladder(const ConvProblem& conv) {
    Ladder rungs{{.name = "naive",
                  .summary = "One thread for each output value.",
                  .run = with_threads(conv.output_count(), convolve_naive, conv)}};
    if (!suits_implicit_gemm(conv)) return rungs;

    const auto pack = [conv](const float* weights) { return outputs_last(conv, weights); };
    rungs.push_back({.name = "implicit GEMM",
                     .summary = "Multiplies 64x64 tiles, gathered into shared memory.",
                     .run = [conv](const Buffers& buffers) { implicit_gemm(conv, 1, buffers); },
                     .pack_weights = pack});
    if (const int parts = parts_to_fill_gpu(conv); parts > 1) {
        rungs.push_back(
            {.name = "split-K GEMM",
             .summary = "Multiplies 64x64 tiles, with each sum shared out to fill the GPU.",
             .run = [=](const Buffers& buffers) { implicit_gemm(conv, parts, buffers); },
             .workspace_floats = parts * conv.output_count(),
             .pack_weights = pack});
    }
    return rungs;
}

}  // namespace convscope::kernels::cuda
