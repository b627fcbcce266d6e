// The gradients of weights, as matrix products of a layer's input and its output's gradient.
#include <numeric>

#include "kernels/common/learning.hpp"
#include "kernels/cpu/im2col.hpp"
#include "kernels/cpu/matmul.hpp"

namespace convscope::kernels::cpu {
namespace {

void find_gradient(const ConvProblem& conv, const Buffers& buffers) {
    const int weights = conv.depth();  // Of one filter.
    const int pixels = conv.out_plane();
    float* biases = buffers.output + conv.out_channels * weights;
    std::fill(buffers.output, biases + conv.out_channels, 0.0F);
    for (int stack = 0; stack < conv.batch * conv.groups; ++stack) {
        const float* input = buffers.forward_input + stack * conv.group_inputs() * conv.in_plane();
        for (int k = 0; k < weights; ++k) {
            im2col_tap(conv, input + k / conv.taps() * conv.in_plane(), k % conv.taps(),
                       {0, conv.y.output}, buffers.workspace + k * pixels);
        }
        const int first = stack % conv.groups * conv.group_outputs();
        const float* gradient = buffers.input + stack * conv.group_outputs() * pixels;
        matmul(conv.group_outputs(), weights, pixels, {gradient, pixels},
               {buffers.workspace, pixels, true}, {buffers.output + first * weights, weights},
               true);
        for (int out = 0; out < conv.group_outputs(); ++out)
            biases[first + out] +=
                std::reduce(gradient + out * pixels, gradient + (out + 1) * pixels);
    }
}

void find_gradient(const DenseProblem& dense, const Buffers& buffers) {
    matmul(dense.inputs, dense.outputs, dense.batch, {buffers.forward_input, dense.inputs, true},
           {buffers.input, dense.outputs}, {buffers.output, dense.outputs});
    float* biases = buffers.output + dense.inputs * dense.outputs;
    std::fill_n(biases, dense.outputs, 0.0F);
    for (int item = 0; item < dense.batch; ++item) {
        for (int out = 0; out < dense.outputs; ++out)
            biases[out] += buffers.input[item * dense.outputs + out];
    }
}

}  // namespace

WeightGradient weight_gradient(const ConvProblem& conv) {
    return {.run = [conv](const Buffers& buffers) { find_gradient(conv, buffers); },
            .workspace_floats = std::int64_t{conv.depth()} * conv.out_plane()};
}

WeightGradient weight_gradient(const DenseProblem& dense) {
    return {[dense](const Buffers& buffers) { find_gradient(dense, buffers); }};
}

}  // namespace convscope::kernels::cpu
