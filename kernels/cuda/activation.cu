// ReLU, where it is not fused into the layer before it.
//   naive   a thread for each value
//   vector  16 bytes for each thread
// Softmax.
//   naive          a thread for each row, which is one thread in all for one image
//   block per row  256 threads find the maximum and the sum with warp shuffles
//   in registers   a row of up to 1,024 is read once, and a short one needs only a warp
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

// A shorter row would leave most of a block idle.
constexpr int kShortestSharedRow = 8;

__global__ void relu_naive(ReluProblem relu, Buffers buffers) {
    await_inputs();
    const int index = thread_index();
    if (index < relu.count) buffers.output[index] = rectify(buffers.input[index]);
}

__global__ void relu_vector(ReluProblem relu, Buffers buffers) {
    await_inputs();
    const int first = thread_index() * 4;
    if (first + 4 <= relu.count) {
        const float4 in = *reinterpret_cast<const float4*>(buffers.input + first);
        *reinterpret_cast<float4*>(buffers.output + first) = {rectify(in.x), rectify(in.y),
                                                              rectify(in.z), rectify(in.w)};
        return;
    }
    for (int i = first; i < relu.count; ++i) buffers.output[i] = rectify(buffers.input[i]);
}

template <bool kBlockPerRow>
__global__ void softmax_rows(SoftmaxProblem softmax, Buffers buffers) {
    await_inputs();
    const int row = kBlockPerRow ? blockIdx.x : thread_index();
    if (row >= softmax.rows()) return;
    const float* input = buffers.input + softmax.row_start(row);
    float* output = buffers.output + softmax.row_start(row);
    const int first = kBlockPerRow ? threadIdx.x : 0;
    const int step = kBlockPerRow ? kBlock : 1;
    const auto value = [&](int i) { return input[i * softmax.inner]; };

    float peak = -INFINITY;
    for (int i = first; i < softmax.classes; i += step) peak = fmaxf(peak, value(i));
    if constexpr (kBlockPerRow) peak = reduce_block(peak, Max{});
    float total = 0.0F;
    for (int i = first; i < softmax.classes; i += step) total += expf(value(i) - peak);
    if constexpr (kBlockPerRow) total = reduce_block(total, Sum{});
    for (int i = first; i < softmax.classes; i += step) {
        output[i * softmax.inner] =
            softmax.is_log ? value(i) - peak - logf(total) : expf(value(i) - peak) / total;
    }
}

template <int kHeldEach>
__global__ void softmax_held(SoftmaxProblem softmax, Buffers buffers) {
    const int first = softmax.row_start(blockIdx.x);
    const auto combined = [](float value, auto combine) {
        return blockDim.x == kWarp ? reduce_warp(value, combine) : reduce_block(value, combine);
    };
    await_inputs();
    float values[kHeldEach];
    float peak = -INFINITY;
#pragma unroll
    for (int i = 0; i < kHeldEach; ++i) {
        const int place = threadIdx.x + i * blockDim.x;
        values[i] =
            place < softmax.classes ? buffers.input[first + place * softmax.inner] : -INFINITY;
        peak = fmaxf(peak, values[i]);
    }
    peak = combined(peak, Max{});
    float shares[kHeldEach];
    float total = 0.0F;
#pragma unroll
    for (int i = 0; i < kHeldEach; ++i) total += shares[i] = expf(values[i] - peak);
    total = combined(total, Sum{});
#pragma unroll
    for (int i = 0; i < kHeldEach; ++i) {
        const int place = threadIdx.x + i * blockDim.x;
        if (place >= softmax.classes) break;
        buffers.output[first + place * softmax.inner] =
            softmax.is_log ? values[i] - peak - logf(total) : shares[i] / total;
    }
}

__global__ void gate_signals(ReluProblem relu, Buffers buffers) {
    await_inputs();
    const int i = thread_index();
    if (i < relu.count)
        buffers.output[i] = pass_gate(relu.gate, buffers.input[i], buffers.forward_input[i]);
}

// A warp for each row.
__global__ void carry_softmax_back(SoftmaxProblem softmax, Buffers buffers) {
    await_inputs();
    const int first = softmax.row_start(blockIdx.x);
    const auto at = [&](int i) { return first + i * softmax.inner; };
    float expected = 0.0F;
    for (int i = threadIdx.x; i < softmax.classes; i += kWarp)
        expected +=
            softmax_pull(softmax.is_log, buffers.input[at(i)], buffers.forward_output[at(i)]);
    expected = reduce_warp(expected, Sum{});
    for (int i = threadIdx.x; i < softmax.classes; i += kWarp) {
        buffers.output[at(i)] = softmax_gradient(softmax.is_log, buffers.input[at(i)],
                                                 buffers.forward_output[at(i)], expected);
    }
}

}  // namespace

KernelVariants variants_for(const ReluProblem& relu) {
    return {{.name = "naive",
             .summary = "One thread for each value.",
             .run = with_threads(relu.count, relu_naive, relu)},
            {.name = "vector",
             .summary = "Each thread loads and stores four values at once.",
             .run = with_threads(divide_up(relu.count, 4), relu_vector, relu)}};
}

KernelVariants variants_for(const SoftmaxProblem& softmax) {
    KernelVariants variants{{.name = "naive",
                             .summary = "One thread for each row.",
                             .run = with_threads(softmax.rows(), softmax_rows<false>, softmax)}};
    if (softmax.classes >= kShortestSharedRow) {
        variants.push_back(
            {.name = "block per row",
             .summary = "A block finds each row's maximum and sum with warp shuffles.",
             .run = [softmax](const Buffers& buffers) {
                 launch(softmax_rows<true>, softmax.rows(), kBlock, buffers.stream, softmax,
                        buffers);
             }});
    }
    if (softmax.classes >= kShortestSharedRow && softmax.classes <= 4 * kBlock) {
        const bool holds_eight = softmax.classes > 4 * kWarp && softmax.classes <= 8 * kWarp;
        const int threads = softmax.classes <= 8 * kWarp ? kWarp : kBlock;
        variants.push_back({"in registers", "Reads each row once, and keeps it in registers.",
                            [=](const Buffers& buffers) {
                                launch(holds_eight ? softmax_held<8> : softmax_held<4>,
                                       softmax.rows(), threads, buffers.stream, softmax, buffers);
                            }});
    }
    return variants;
}

KernelVariants backward_variants_for(const ReluProblem& relu) {
    return {{.name = "mask",
             .summary = "One thread for each value.",
             .run = with_threads(relu.count, gate_signals, relu)}};
}

KernelVariants backward_variants_for(const SoftmaxProblem& softmax) {
    return {{.name = "warp per row",
             .summary = "A warp finds each row's expected gradient with shuffles.",
             .run = [softmax](const Buffers& buffers) {
                 launch(carry_softmax_back, softmax.rows(), kWarp, buffers.stream, softmax,
                        buffers);
             }}};
}

}  // namespace convscope::kernels::cuda
