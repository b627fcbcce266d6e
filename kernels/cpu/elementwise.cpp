// Unary and binary elementwise operators, and a per-channel scale. The usual activations are
// spelled out, so that their loops vectorise.
#include "kernels/common/elementwise.hpp"

#include <algorithm>

#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"
#include "kernels/cpu/vector_math.hpp"

namespace convscope::kernels::cpu {
namespace {

CONVSCOPE_SCALAR void map_values(UnaryOp unary_op, Function function, const float* __restrict input,
                                 int count, float* __restrict output) {
    unary_op.function = function;
    for (int i = 0; i < count; ++i) output[i] = evaluate(unary_op, input[i]);
}

CONVSCOPE_VECTORISED void map_run(const UnaryOp& unary_op, const float* in, int count, float* out) {
    using enum Function;
    switch (unary_op.function) {
        case Clip: return map_values(unary_op, Clip, in, count, out);
        case HardSigmoid: return map_values(unary_op, HardSigmoid, in, count, out);
        case HardSwish: return map_values(unary_op, HardSwish, in, count, out);
        case LeakyRelu: return map_values(unary_op, LeakyRelu, in, count, out);
        case Linear: return map_values(unary_op, Linear, in, count, out);
        case Quantise: return map_values(unary_op, Quantise, in, count, out);
        case Sigmoid: return map_values(unary_op, Sigmoid, in, count, out);
        case Erf: return map_values(unary_op, Erf, in, count, out);
        case Gelu: return map_values(unary_op, Gelu, in, count, out);
        case GeluTanh: return map_values(unary_op, GeluTanh, in, count, out);
        case Swish: return map_values(unary_op, Swish, in, count, out);
        case Tanh: return map_values(unary_op, Tanh, in, count, out);
        default: return map_values(unary_op, unary_op.function, in, count, out);
    }
}

void map_all(const UnaryProblem& unary, const Buffers& buffers) {
    for_each_run(unary.count, unary.count, [&](int first, int count) {
        map_run(unary.unary_op, buffers.input + first, count, buffers.output + first);
    });
}

void map_all_back(const UnaryProblem& unary, const Buffers& buffers) {
    for_each_run(unary.count, unary.count, [&](int first, int count) {
        for (int i = first; i < first + count; ++i) {
            buffers.output[i] = pass_back(unary, buffers.input[i], buffers.forward_input[i],
                                          buffers.forward_output[i]);
        }
    });
}

/// Part of an operand: a step of 1 runs along it, and a step of 0 repeats one value.
struct Strip {
    const float* values;
    int step;
};

Strip strip_of(const BinaryProblem& binary, const Buffers& buffers, int operand, int first) {
    const StridedIndex& strided = binary.indexers[operand];
    return {buffers.operands[operand] + strided.offset(first), strided.last_stride()};
}

CONVSCOPE_SCALAR void combine_values(Arithmetic arithmetic, Strip a, Strip b, int count,
                                     float* out) {
    if (a.step == 1 && b.step == 1) {
        for (int i = 0; i < count; ++i) out[i] = evaluate(arithmetic, a.values[i], b.values[i]);
    } else if (a.step == 1) {
        for (int i = 0; i < count; ++i) out[i] = evaluate(arithmetic, a.values[i], *b.values);
    } else {
        for (int i = 0; i < count; ++i) out[i] = evaluate(arithmetic, *a.values, b.values[i]);
    }
}

CONVSCOPE_VECTORISED void combine_run(Arithmetic arithmetic, Strip a, Strip b, int n, float* out) {
    using enum Arithmetic;
    switch (arithmetic) {
        case Add: return combine_values(Add, a, b, n, out);
        case Sub: return combine_values(Sub, a, b, n, out);
        case Mul: return combine_values(Mul, a, b, n, out);
        case Div: return combine_values(Div, a, b, n, out);
        case PRelu: return combine_values(PRelu, a, b, n, out);
        default: return combine_values(arithmetic, a, b, n, out);
    }
}

void combine_all(const BinaryProblem& binary, const Buffers& buffers) {
    for_each_run(binary.output_count(), binary.indexers[0].last_size(), [&](int first, int count) {
        combine_run(binary.arithmetic, strip_of(binary, buffers, 0, first),
                    strip_of(binary, buffers, 1, first), count, buffers.output + first);
        store_rectified(buffers, first, count);
    });
}

void combine_all_back(const BinaryProblem& binary, const Buffers& buffers) {
    const StridedIndex& own = binary.indexers[buffers.operand];
    const auto add_run = [&](int first, int count) {
        const Strip a = strip_of(binary, buffers, 0, first);
        const Strip b = strip_of(binary, buffers, 1, first);
        float* sums = buffers.output + own.offset(first);
        const int step = own.last_stride();
        for (int i = 0; i < count; ++i) {
            sums[i * step] += times_slope(buffers.input[first + i],
                                          slope(binary.arithmetic, buffers.operand,
                                                a.values[i * a.step], b.values[i * b.step]));
        }
    };
    std::fill_n(buffers.output, own.extent(), 0.0F);
    if (own.extent() == own.count()) {
        for_each_run(own.count(), own.last_size(), add_run);
        return;
    }
    // Broadcast runs add to the same sums, so one thread takes them all.
    for (int first = 0; first < own.count(); first += own.last_size())
        add_run(first, own.last_size());
}

CONVSCOPE_VECTORISED void scale_run(const float* in, int count, float gain, float shift,
                                    float* out) {
#pragma omp simd
    for (int i = 0; i < count; ++i) out[i] = in[i] * gain + shift;
}

void scale_all(const Rows& rows, const Buffers& buffers, const float* shifts) {
    for_each_run(rows.count(), rows.inner, [&](int first, int count) {
        const int channel = first / rows.inner % rows.length;
        scale_run(buffers.input + first, count, buffers.weights[channel],
                  shifts ? shifts[channel] : 0.0F, buffers.output + first);
        store_rectified(buffers, first, count);
    });
}

}  // namespace

KernelVariants variants_for(const UnaryProblem& unary) {
    return only("by run", "Shares long runs of values among the threads.", map_all, unary);
}

KernelVariants backward_variants_for(const UnaryProblem& unary) {
    return only("by run", "Multiplies each gradient by the slope.", map_all_back, unary);
}

KernelVariants variants_for(const BinaryProblem& binary) {
    return only("vector", "Finds each run's operands once, then uses vector instructions.",
                combine_all, binary);
}

KernelVariants backward_variants_for(const BinaryProblem& binary) {
    return only("by run", "Adds up the gradients of all that each value fed.", combine_all_back,
                binary);
}

KernelVariants variants_for(const ScaleProblem& scale) {
    return {{.name = "vector",
             .summary = "One multiply-add for each value, a plane at a time.",
             .run = [scale](const Buffers& b) { scale_all(scale.rows, b, b.bias); }}};
}

KernelVariants backward_variants_for(const ScaleProblem& scale) {
    return {{.name = "vector",
             .summary = "One product for each value, a plane at a time.",
             .run = [scale](const Buffers& b) { scale_all(scale.rows, b, nullptr); }}};
}

}  // namespace convscope::kernels::cpu
