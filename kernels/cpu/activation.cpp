#include <algorithm>
#include <cmath>

#include "kernels/common/scalar.hpp"
#include "kernels/cpu/runs.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"
#include "kernels/cpu/vector_math.hpp"

namespace convscope::kernels::cpu {
namespace {

void rectify_all(int all, const Buffers& buffers) {
    for_each_run(all, all, [&](int first, int count) {
        rectify_run(buffers.input + first, count, buffers.output + first);
    });
}

CONVSCOPE_SCALAR void softmax_values(const SoftmaxProblem& softmax, int step,
                                     const float* __restrict input, float* __restrict output) {
    const int count = softmax.classes;
    float peak = input[0];
#pragma omp simd reduction(max : peak)
    for (int i = 0; i < count; ++i) peak = std::max(peak, input[i * step]);
    for (int i = 0; i < count; ++i) output[i * step] = std::exp(input[i * step] - peak);
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int i = 0; i < count; ++i) total += output[i * step];
    if (softmax.is_log) {
        const auto log_total = static_cast<float>(std::log(total));
        for (int i = 0; i < count; ++i) output[i * step] = input[i * step] - peak - log_total;
        return;
    }
    const auto scale = static_cast<float>(1 / total);
    for (int i = 0; i < count; ++i) output[i * step] *= scale;
}

CONVSCOPE_VECTORISED void softmax_row(const SoftmaxProblem& softmax, const float* input,
                                      float* output) {
    if (softmax.inner == 1) return softmax_values(softmax, 1, input, output);
    softmax_values(softmax, softmax.inner, input, output);
}

void softmax_rows(const SoftmaxProblem& softmax, const Buffers& buffers) {
#pragma omp parallel for if (softmax.output_count() > kWorthThreads)
    for (int row = 0; row < softmax.rows(); ++row) {
        const int first = softmax.row_start(row);
        softmax_row(softmax, buffers.input + first, buffers.output + first);
    }
}

CONVSCOPE_VECTORISED void gate_run(Gate gate, const Buffers& buffers, int first, int end) {
    const float* signal = buffers.input;
    const float* forward = buffers.forward_input;
    float* output = buffers.output;
#pragma omp simd
    for (int i = first; i < end; ++i) output[i] = pass_gate(gate, signal[i], forward[i]);
}

void gate_all(const ReluProblem& relu, const Buffers& buffers) {
    for_each_run(relu.count, relu.count,
                 [&](int first, int count) { gate_run(relu.gate, buffers, first, first + count); });
}

void carry_softmax_back(const SoftmaxProblem& softmax, const Buffers& buffers) {
#pragma omp parallel for if (softmax.output_count() > kWorthThreads)
    for (int row = 0; row < softmax.rows(); ++row) {
        const float* gradient = buffers.input + softmax.row_start(row);
        const float* shares = buffers.forward_output + softmax.row_start(row);
        float* output = buffers.output + softmax.row_start(row);
        const int step = softmax.inner;
        float expected = 0;
#pragma omp simd reduction(+ : expected)
        for (int i = 0; i < softmax.classes; ++i)
            expected += softmax_pull(softmax.is_log, gradient[i * step], shares[i * step]);
        for (int i = 0; i < softmax.classes; ++i)
            output[i * step] =
                softmax_gradient(softmax.is_log, gradient[i * step], shares[i * step], expected);
    }
}

}  // namespace

KernelVariants variants_for(const ReluProblem& relu) {
    return {{.name = "vector",
             .summary = "Rectifies long runs of values with vector instructions.",
             .run = [relu](const Buffers& buffers) { rectify_all(relu.count, buffers); }}};
}

KernelVariants variants_for(const SoftmaxProblem& softmax) {
    return {{.name = "by row",
             .summary = "Subtracts each row's maximum, so that no exponential overflows.",
             .run = [softmax](const Buffers& buffers) { softmax_rows(softmax, buffers); }}};
}

KernelVariants backward_variants_for(const ReluProblem& relu) {
    return {{.name = "vector",
             .summary = "Masks long runs of values with vector instructions.",
             .run = [relu](const Buffers& buffers) { gate_all(relu, buffers); }}};
}

KernelVariants backward_variants_for(const SoftmaxProblem& softmax) {
    return {{.name = "by row",
             .summary = "Takes each row's expected gradient off, and weighs by the probabilities.",
             .run = [softmax](const Buffers& buffers) { carry_softmax_back(softmax, buffers); }}};
}

}  // namespace convscope::kernels::cpu
