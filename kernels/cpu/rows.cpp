// Reductions, normalisation and LRN.
#include "kernels/common/rows.hpp"

#include <algorithm>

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
    return only("by row", "Each thread takes whole rows, and sums in double precision.",
                run_rows<ReduceProblem>, reduce);
}

KernelVariants backward_variants_for(const ReduceProblem& reduce) {
    return only("by row", "Spreads each gradient over its row.", run_rows_backward<ReduceProblem>,
                reduce);
}

KernelVariants variants_for(const NormaliseProblem& norm) {
    return only("by row", "Finds each row's mean, then its variance about the mean.",
                run_rows<NormaliseProblem>, norm);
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
