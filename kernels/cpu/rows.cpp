// Reductions, normalisation and LRN.
#include "kernels/common/rows.hpp"

#include <algorithm>
#include <array>

#include "kernels/common/lrn.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

using Alone = OneThread<double>;

template <class RowProblem>
void run_rows(const RowProblem& problem, const Buffers& buffers) {
#pragma omp parallel for if (problem.rows.count() > kWorthThreads)
    for (int row = 0; row < problem.rows.rows(); ++row) run_row<Alone>(problem, buffers, row);
}

template <class RowProblem>
void run_rows_backward(const RowProblem& problem, const Buffers& buffers) {
#pragma omp parallel for if (problem.rows.count() > kWorthThreads)
    for (int row = 0; row < problem.rows.rows(); ++row)
        run_row_backward<Alone>(problem, buffers, row);
}

CONVSCOPE_VECTORISED float mean_of(const float* values, int count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; ++i) sum += values[i];
    return static_cast<float>(sum / count);
}

void mean_in_lanes(const ReduceProblem& reduce, const Buffers& buffers) {
    const int n = reduce.rows.length;
#pragma omp parallel for if (reduce.rows.count() > kWorthThreads)
    for (int row = 0; row < reduce.rows.outer; ++row)
        buffers.output[row] = mean_of(buffers.input + row * n, n);
}

CONVSCOPE_VECTORISED void normalise_row(const NormaliseProblem& norm, const Buffers& buffers,
                                        int start) {
    const int n = norm.rows.length;
    const float* x = buffers.input + start;
    const float mean = mean_of(x, n);
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int i = 0; i < n; ++i) squares += (x[i] - mean) * (x[i] - mean);
    const float scale = 1.0F / std::sqrt(static_cast<float>(squares / n) + norm.epsilon);
#pragma omp simd
    for (int i = 0; i < n; ++i)
        buffers.output[start + i] = (x[i] - mean) * scale * buffers.weights[i] + buffers.bias[i];
}

constexpr int kRowsAbreast = 64;

/// Rows that lie side by side, as the pixels of feature maps do, each have a lane of their own.
CONVSCOPE_VECTORISED void normalise_abreast(const NormaliseProblem& norm, const Buffers& buffers,
                                            int start, int rows) {
    const int n = norm.rows.length;
    const auto values_at = [&](int k) { return buffers.input + start + k * norm.rows.inner; };
    std::array<double, kRowsAbreast> sums{};
    std::array<float, kRowsAbreast> means{};
    std::array<float, kRowsAbreast> scales{};
    for (int k = 0; k < n; ++k) {
        const float* x = values_at(k);
        for (int i = 0; i < rows; ++i) sums[i] += x[i];
    }
    for (int i = 0; i < rows; ++i) means[i] = static_cast<float>(sums[i] / n);
    sums = {};
    for (int k = 0; k < n; ++k) {
        const float* x = values_at(k);
        for (int i = 0; i < rows; ++i) sums[i] += (x[i] - means[i]) * (x[i] - means[i]);
    }
    for (int i = 0; i < rows; ++i)
        scales[i] = 1.0F / std::sqrt(static_cast<float>(sums[i] / n) + norm.epsilon);
    for (int k = 0; k < n; ++k) {
        const float* x = values_at(k);
        float* y = buffers.output + start + k * norm.rows.inner;
        const float gain = buffers.weights[k];
        const float shift = buffers.bias[k];
#pragma omp simd
        for (int i = 0; i < rows; ++i) y[i] = (x[i] - means[i]) * scales[i] * gain + shift;
    }
}

void normalise_in_lanes(const NormaliseProblem& norm, const Buffers& buffers) {
    const Rows& rows = norm.rows;
#pragma omp parallel for collapse(2) if (rows.count() > kWorthThreads)
    for (int outer = 0; outer < rows.outer; ++outer) {
        for (int first = 0; first < rows.inner; first += kRowsAbreast) {
            const int start = outer * rows.length * rows.inner + first;
            if (rows.inner == 1) {
                normalise_row(norm, buffers, start);
            } else {
                normalise_abreast(norm, buffers, start, std::min(kRowsAbreast, rows.inner - first));
            }
        }
    }
}

CONVSCOPE_VECTORISED void respond_run(const LrnProblem lrn, const float* __restrict input,
                                      int channel, int count, float* __restrict output) {
    std::fill_n(output, count, 0.0F);
    for (int c = -lrn.before(); c <= lrn.after(); ++c) {
        if (!lrn.has_channel(channel + c)) continue;
        const float* neighbour = input + c * lrn.rows.inner;
        for (int i = 0; i < count; ++i) output[i] += neighbour[i] * neighbour[i];
    }
    for (int i = 0; i < count; ++i) {
        output[i] = input[i] * lrn_factor(lrn, lrn.bias + lrn.alpha / lrn.size * output[i]);
    }
}

void respond_all(const LrnProblem& lrn, const Buffers& buffers) {
    for_each_run(lrn.rows.count(), lrn.rows.inner, [&](int first, int count) {
        respond_run(lrn, buffers.input + first, lrn.channel_of(first), count,
                    buffers.output + first);
    });
}

void respond_all_back(const LrnProblem& lrn, const Buffers& buffers) {
    for_each_run(lrn.rows.count(), lrn.rows.inner, [&](int first, int count) {
        const int channel = lrn.channel_of(first);
        for (int i = first; i < first + count; ++i) {
            buffers.output[i] =
                lrn_gradient(lrn, buffers.forward_input + i, buffers.forward_output + i,
                             buffers.input + i, channel);
        }
    });
}

}  // namespace

KernelVariants variants_for(const ReduceProblem& reduce) {
    KernelVariants variants =
        only("by row", "Each thread takes whole rows, and sums in double precision.",
             run_rows<ReduceProblem>, reduce);
    if (reduce.reduction == Reduction::Mean && reduce.rows.inner == 1)
        variants.push_back(
            only("vector", "The lanes of a vector share each row.", mean_in_lanes, reduce)[0]);
    return variants;
}

KernelVariants backward_variants_for(const ReduceProblem& reduce) {
    return only("by row", "Spreads each gradient over its row.", run_rows_backward<ReduceProblem>,
                reduce);
}

KernelVariants variants_for(const NormaliseProblem& norm) {
    KernelVariants variants =
        only("by row", "Finds each row's mean, then its variance about the mean.",
             run_rows<NormaliseProblem>, norm);
    if (norm.values_per_gain == 1 && norm.groups == 1)
        variants.push_back(only("vector",
                                "The same in vectors, along a row or across neighbouring rows.",
                                normalise_in_lanes, norm)[0]);
    return variants;
}

KernelVariants backward_variants_for(const NormaliseProblem& norm) {
    return only("by row", "Takes out what would shift or stretch the whole row.",
                run_rows_backward<NormaliseProblem>, norm);
}

KernelVariants variants_for(const LrnProblem& lrn) {
    return only("by plane", "Adds the squares of the neighbouring planes with vector instructions.",
                respond_all, lrn);
}

KernelVariants backward_variants_for(const LrnProblem& lrn) {
    return only("by value", "Each value collects from the channels that it damped.",
                respond_all_back, lrn);
}

}  // namespace convscope::kernels::cpu
