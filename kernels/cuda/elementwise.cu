// Unary and binary elementwise operators, and a per-channel scale: a thread for each output.
// Backward through a broadcast, a thread or a warp sums over all the outputs that one value fed.
#include "kernels/common/elementwise.hpp"
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

constexpr std::string_view kThreadEach = "One thread for each value.";

__global__ void map_values(UnaryProblem unary, Buffers buffers) {
    await_inputs();
    const int i = thread_index();
    if (i < unary.count) buffers.output[i] = evaluate(unary.unary_op, buffers.input[i]);
}

__global__ void map_values_back(UnaryProblem unary, Buffers buffers) {
    await_inputs();
    const int i = thread_index();
    if (i >= unary.count) return;
    buffers.output[i] =
        pass_back(unary, buffers.input[i], buffers.forward_input[i], buffers.forward_output[i]);
}

__global__ void combine_values(const __grid_constant__ BinaryProblem binary, int count,
                               const float* a, const float* b, Buffers buffers) {
    await_inputs();
    const int i = thread_index();
    if (i >= count) return;
    store_sum(buffers, i,
              evaluate(binary.arithmetic, a[binary.indexers[0].offset(i)],
                       b[binary.indexers[1].offset(i)]));
}

/// The outputs that a broadcast operand fed: `own` gives the first output index for each of its
/// values, and `repeats` the offsets to the others.
struct Fanout {
    StridedIndex own;
    StridedIndex repeats;
};

Fanout fanout_of(const StridedIndex& strided) {
    Fanout fanout;
    int stride = strided.count();
    for (int axis = 0; axis < strided.rank; ++axis) {
        stride /= strided.sizes[axis];
        (strided.strides[axis] == 0 ? fanout.repeats : fanout.own)
            .add_axis(strided.sizes[axis], stride);
    }
    return fanout;
}

template <int kLanes>
__global__ void combine_values_back(const __grid_constant__ BinaryProblem binary,
                                    const __grid_constant__ Fanout fanout, const float* a,
                                    const float* b, Buffers buffers) {
    await_inputs();
    const int value = blockIdx.x * (kBlock / kLanes) + threadIdx.x / kLanes;
    if (value >= fanout.own.count()) return;
    const int first = fanout.own.offset(value);
    float sum = 0.0F;
    for (int k = threadIdx.x % kLanes; k < fanout.repeats.count(); k += kLanes) {
        const int i = first + fanout.repeats.offset(k);
        sum += times_slope(buffers.input[i],
                           slope(binary.arithmetic, buffers.operand,
                                 a[binary.indexers[0].offset(i)], b[binary.indexers[1].offset(i)]));
    }
    if constexpr (kLanes > 1) sum = reduce_warp(sum, Sum{});
    if (threadIdx.x % kLanes == 0) buffers.output[value] = sum;
}

void combine(const BinaryProblem& binary, const Buffers& buffers) {
    const int count = binary.output_count();
    launch(combine_values, divide_up(count, kBlock), kBlock, buffers.stream, binary, count,
           buffers.operands[0], buffers.operands[1], buffers);
}

void combine_back(const BinaryProblem& binary, const Buffers& buffers) {
    const Fanout fanout = fanout_of(binary.indexers[buffers.operand]);
    const int lanes = fanout.repeats.count() >= kWarp ? kWarp : 1;
    launch(lanes == 1 ? combine_values_back<1> : combine_values_back<kWarp>,
           divide_up(fanout.own.count(), kBlock / lanes), kBlock, buffers.stream, binary, fanout,
           buffers.operands[0], buffers.operands[1], buffers);
}

template <bool kShifts>
__global__ void scale_values(Rows rows, Buffers buffers) {
    const int i = thread_index();
    const int channel = i / rows.inner % rows.length;
    const float gain = buffers.weights[channel];
    const float shift = kShifts ? buffers.bias[channel] : 0.0F;
    await_inputs();
    if (i < rows.count()) store_sum(buffers, i, buffers.input[i] * gain + shift);
}

}  // namespace

KernelVariants variants_for(const UnaryProblem& unary) {
    return {{"by value", kThreadEach, with_threads(unary.count, map_values, unary)}};
}

KernelVariants backward_variants_for(const UnaryProblem& unary) {
    return {{"by value", kThreadEach, with_threads(unary.count, map_values_back, unary)}};
}

KernelVariants variants_for(const BinaryProblem& binary) {
    return only("by value", kThreadEach, combine, binary);
}

KernelVariants backward_variants_for(const BinaryProblem& binary) {
    return only("gather", "Each value sums the gradients of all that it fed.", combine_back,
                binary);
}

KernelVariants variants_for(const ScaleProblem& scale) {
    return {{"by value", kThreadEach,
             with_threads(scale.rows.count(), scale_values<true>, scale.rows)}};
}

KernelVariants backward_variants_for(const ScaleProblem& scale) {
    return {{"by value", kThreadEach,
             with_threads(scale.rows.count(), scale_values<false>, scale.rows)}};
}

}  // namespace convscope::kernels::cuda
