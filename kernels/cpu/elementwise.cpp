// Unary and binary elementwise operators, and a per-channel scale.
#include "kernels/common/elementwise.hpp"

#include <algorithm>

#include "kernels/cpu/runs.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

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

Strip strip_of(const BinaryProblem& binary, const Buffers& buffers, int operand, int first) {
    const StridedIndex& strided = binary.indexers[operand];
    return {buffers.operands[operand] + strided.offset(first), strided.last_stride()};
}

void combine_all(const BinaryProblem& binary, const Buffers& buffers) {
    for_each_run(binary.output_count(), binary.indexers[0].last_size(), [&](int first, int count) {
        combine_run(binary.arithmetic, strip_of(binary, buffers, 0, first),
                    strip_of(binary, buffers, 1, first), count, buffers.output + first);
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

void scale_all(const Rows& rows, const Buffers& buffers, const float* shifts) {
    for_each_run(rows.count(), rows.inner, [&](int first, int count) {
        const int channel = first / rows.inner % rows.length;
        scale_run(buffers.input + first, count, buffers.weights[channel],
                  shifts ? shifts[channel] : 0.0F, buffers.output + first);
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
