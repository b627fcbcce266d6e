// Unary and binary elementwise operators, and a per-channel scale.
//   by value  a thread for each output; it divides to find a broadcast operand
//   by fours  16 bytes for each thread, which fills the memory's bandwidth, and no division
// Backward through a broadcast, a thread or a warp sums over all the outputs that one value fed.
#include "kernels/common/elementwise.hpp"
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

constexpr std::string_view kThreadEach = "One thread for each value.";
constexpr std::string_view kFourEach = "Each thread loads and stores four values at once.";

__global__ void map_values(UnaryProblem unary, Buffers buffers) {
    await_inputs();
    const int i = thread_index();
    if (i < unary.count) buffers.output[i] = evaluate(unary.unary_op, buffers.input[i]);
}

/// `f` is given each of a run's four places.
template <class F>
__device__ float4 four_of(F f) {
    return {f(0), f(1), f(2), f(3)};
}

__device__ float lane_of(float4 four, int i) {
    return i == 0 ? four.x : i == 1 ? four.y : i == 2 ? four.z : four.w;
}

/// With the function known, its code is not repeated behind four switches.
template <Function kFunction>
__global__ void map_runs(UnaryProblem unary, Buffers buffers) {
    unary.unary_op.function = kFunction;
    await_inputs();
    const int first = 4 * thread_index();
    const float4 x = load_run(buffers.input, first, unary.count);
    store_run(buffers.output, first, unary.count,
              four_of([&](int i) { return evaluate(unary.unary_op, lane_of(x, i)); }));
}

/// Null unless the function is one of the activations that large tensors go through.
auto run_kernel_for(Function function) -> void (*)(UnaryProblem, Buffers) {
    using enum Function;
    switch (function) {
        case Clip: return map_runs<Clip>;
        case Erf: return map_runs<Erf>;
        case Gelu: return map_runs<Gelu>;
        case GeluTanh: return map_runs<GeluTanh>;
        case HardSigmoid: return map_runs<HardSigmoid>;
        case HardSwish: return map_runs<HardSwish>;
        case LeakyRelu: return map_runs<LeakyRelu>;
        case Linear: return map_runs<Linear>;
        case Quantise: return map_runs<Quantise>;
        case Sigmoid: return map_runs<Sigmoid>;
        case Swish: return map_runs<Swish>;
        case Tanh: return map_runs<Tanh>;
        default: return nullptr;
    }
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
    buffers.output[i] = evaluate(binary.arithmetic, a[binary.indexers[0].offset(i)],
                                 b[binary.indexers[1].offset(i)]);
}

/// How a run of four outputs finds its values in one operand.
class RunReader {
public:
    explicit RunReader(const StridedIndex& strided) : index_(strided), count_(strided.count()) {
        const bool stays_in_row = strided.last_size() % 4 == 0;
        if (count_ == 0 || strided.extent() == count_) {
            kind_ = Kind::Whole;
        } else if (strided.extent() == 1 || (stays_in_row && strided.last_stride() == 0)) {
            kind_ = Kind::OneValue;
        } else if (stays_in_row) {
            kind_ = Kind::InRow;
        }
    }

    __device__ float4 load(const float* values, int first) const {
        if (kind_ == Kind::Whole) return load_run(values, first, count_);
        if (kind_ == Kind::InRow)
            return *reinterpret_cast<const float4*>(values + index_.offset(first));
        if (kind_ == Kind::Apart)
            return four_of(
                [&](int i) { return values[index_.offset(min(first + i, count_ - 1))]; });
        const float one = values[index_.offset(first)];
        return {one, one, one, one};
    }

private:
    enum class Kind { Whole, OneValue, InRow, Apart };

    FastIndex index_;
    int count_;
    Kind kind_ = Kind::Apart;
};

__global__ void combine_runs(Arithmetic arithmetic, int count,
                             const __grid_constant__ RunReader of_a,
                             const __grid_constant__ RunReader of_b, const float* a, const float* b,
                             Buffers buffers) {
    await_inputs();
    const int first = 4 * thread_index();
    if (first >= count) return;
    const float4 x = of_a.load(a, first);
    const float4 y = of_b.load(b, first);
    store_run(buffers.output, first, count,
              four_of([&](int i) { return evaluate(arithmetic, lane_of(x, i), lane_of(y, i)); }));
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
    if (i < rows.count()) buffers.output[i] = buffers.input[i] * gain + shift;
}

__global__ void scale_runs(int count, const __grid_constant__ RunReader of_channel,
                           Buffers buffers) {
    const int first = 4 * thread_index();
    const float4 gains = first < count ? of_channel.load(buffers.weights, first) : float4{};
    const float4 shifts = first < count ? of_channel.load(buffers.bias, first) : float4{};
    await_inputs();
    const float4 x = load_run(buffers.input, first, count);
    store_run(buffers.output, first, count, four_of([&](int i) {
                  return lane_of(x, i) * lane_of(gains, i) + lane_of(shifts, i);
              }));
}

int blocks_for_runs(int count) {
    return divide_up(count, 4 * kBlock);
}

}  // namespace

KernelVariants variants_for(const UnaryProblem& unary) {
    KernelVariants variants{
        {"by value", kThreadEach, with_threads(unary.count, map_values, unary)}};
    if (const auto kernel = run_kernel_for(unary.unary_op.function))
        variants.push_back(
            {"by fours", kFourEach, with_threads(divide_up(unary.count, 4), kernel, unary)});
    return variants;
}

KernelVariants backward_variants_for(const UnaryProblem& unary) {
    return {{"by value", kThreadEach, with_threads(unary.count, map_values_back, unary)}};
}

KernelVariants variants_for(const BinaryProblem& binary) {
    KernelVariants variants = only("by value", kThreadEach, combine, binary);
    const auto run = [binary, a = RunReader(binary.indexers[0]),
                      b = RunReader(binary.indexers[1])](const Buffers& buffers) {
        const int count = binary.output_count();
        launch(combine_runs, blocks_for_runs(count), kBlock, buffers.stream, binary.arithmetic,
               count, a, b, buffers.operands[0], buffers.operands[1], buffers);
    };
    variants.push_back({"by fours", kFourEach, run});
    return variants;
}

KernelVariants backward_variants_for(const BinaryProblem& binary) {
    return only("gather", "Each value sums the gradients of all that it fed.", combine_back,
                binary);
}

KernelVariants variants_for(const ScaleProblem& scale) {
    const Rows& rows = scale.rows;
    const RunReader of_channel(StridedIndex{3, {rows.outer, rows.length, rows.inner}, {0, 1, 0}});
    const auto run = [=](const Buffers& buffers) {
        launch(scale_runs, blocks_for_runs(rows.count()), kBlock, buffers.stream, rows.count(),
               of_channel, buffers);
    };
    return {{"by value", kThreadEach, with_threads(rows.count(), scale_values<true>, rows)},
            {"by fours", kFourEach, run}};
}

KernelVariants backward_variants_for(const ScaleProblem& scale) {
    return {{"by value", kThreadEach,
             with_threads(scale.rows.count(), scale_values<false>, scale.rows)}};
}

}  // namespace convscope::kernels::cuda
