// The gradient of a convolution's input.
//   naive        a thread for each input, which sums over every output channel and tap
//   GEMM + col2im  the filters, as stored, are the weights of a 1x1 convolution from the gradient
//   to
//                the patch matrix; a thread for each input then adds up its places in that matrix.
//                No product is wasted, whatever the stride.
#include <climits>

#include "kernels/cuda/gemm/implicit_gemm.hpp"
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

/// Sums `term(image, channel, tap, output pixel)` over every output that reads this thread's input.
template <class Term>
__device__ void gather_readers(const ConvProblem& conv, float* output, Term term) {
    const int index = thread_index();
    if (index >= conv.input_count()) return;
    const int column = index % conv.x.input;
    const int row = index / conv.x.input % conv.y.input;
    const int channel = index / conv.in_plane() % conv.in_channels;
    const int image = index / conv.in_plane() / conv.in_channels;
    float sum = 0.0F;
    for_each_reader(conv.y, row, [&](int ky, int y) {
        for_each_reader(conv.x, column, [&](int kx, int x) {
            sum += term(image, channel, ky * conv.x.kernel + kx, y * conv.x.output + x);
        });
    });
    output[index] = sum;
}

__global__ void carry_back_naive(ConvProblem conv, Buffers buffers) {
    await_inputs();
    gather_readers(conv, buffers.output, [&](int image, int channel, int tap, int pixel) {
        const int first = channel / conv.group_inputs() * conv.group_outputs();
        const int k = channel % conv.group_inputs() * conv.taps() + tap;
        float sum = 0.0F;
        for (int out = first; out < first + conv.group_outputs(); ++out) {
            sum += buffers.input[(image * conv.out_channels + out) * conv.out_plane() + pixel] *
                   buffers.weights[out * conv.depth() + k];
        }
        return sum;
    });
}

__global__ void col2im(ConvProblem conv, Buffers buffers) {
    await_inputs();
    gather_readers(conv, buffers.output, [&](int image, int channel, int tap, int pixel) {
        const int patch_row = (image * conv.in_channels + channel) * conv.taps() + tap;
        return buffers.workspace[patch_row * conv.out_plane() + pixel];
    });
}

}  // namespace

KernelVariants backward_variants_for(const ConvProblem& conv) {
    KernelVariants variants{{.name = "naive",
                             .summary = "One thread for each input value.",
                             .run = with_threads(conv.input_count(), carry_back_naive, conv)}};
    const std::int64_t patch_floats =
        std::int64_t{conv.batch} * conv.groups * conv.depth() * conv.out_plane();
    if (patch_floats > INT_MAX / 2 || !suits_implicit_gemm(conv)) return variants;
    const ConvProblem to_patches{conv.batch,
                                 conv.out_channels,
                                 conv.groups * conv.depth(),
                                 conv.groups,
                                 {conv.y.output, conv.y.output},
                                 {conv.x.output, conv.x.output}};
    if (!suits_implicit_gemm(to_patches)) return variants;

    const int parts = parts_to_fill_gpu(to_patches);
    const auto fold = with_threads(conv.input_count(), col2im, conv);
    variants.push_back(
        {.name = "GEMM + col2im",
         .summary = "Multiplies by the transposed filters, then adds up the overlapping patches.",
         .run =
             [=](const Buffers& buffers) {
                 implicit_gemm(to_patches, parts,
                               {.input = buffers.input,
                                .weights = buffers.weights,
                                .output = buffers.workspace,
                                .workspace = buffers.workspace + patch_floats,
                                .stream = buffers.stream});
                 fold(buffers);
             },
         .workspace_floats = patch_floats * (parts > 1 ? 1 + parts : 1)});
    return variants;
}

}  // namespace convscope::kernels::cuda
