#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

using Combine = ScatterProblem::Combine;

/// Calls `visit(pick, place, row)` for each index. `place` is -1 if it is out of range.
template <class Visit>
void for_each_pick(const Picks& picks, const Buffers& buffers, Visit visit) {
    const Rows& rows = picks.rows;
    for (int row = 0; row < rows.rows(); ++row) {
        for (int j = 0; j < picks.count; ++j) {
            const int pick = picks.picked().start(row) + j * rows.inner;
            double index = buffers.operands[1][picks.indices.offset(pick)];
            if (index < 0) index += rows.length;
            const bool is_within = index >= 0 && index < rows.length;
            visit(pick, is_within ? rows.start(row) + static_cast<int>(index) * rows.inner : -1,
                  row);
        }
    }
}

double combined(Combine combine, double so_far, double value) {
    if (combine == Combine::Add) return so_far + value;
    if (combine == Combine::Mul) return so_far * value;
    if (combine == Combine::Last || std::isnan(value)) return value;
    return combine == Combine::Max ? std::max(so_far, value) : std::min(so_far, value);
}

}  // namespace

void run(const GatherProblem& gather, const Buffers& buffers) {
    const Picks& picks = gather.picks;
    for_each_pick(picks, buffers, [&](int pick, int place, int /*row*/) {
        buffers.output[pick] =
            place < 0
                ? NAN
                : buffers
                      .operands[0][place % (picks.stored * picks.rows.length * picks.rows.inner)];
    });
}

void run_backward(const GatherProblem& gather, const Buffers& buffers) {
    const Picks& picks = gather.picks;
    std::vector<double> sums(buffers.operand == 0 ? picks.rows.count() : picks.indices.extent());
    for_each_pick(picks, buffers, [&](int pick, int place, int /*row*/) {
        if (buffers.operand == 0 && place >= 0) sums[place] += buffers.input[pick];
    });
    std::ranges::copy(sums, buffers.output);
}

void run(const ScatterProblem& scatter, const Buffers& buffers) {
    const Picks& picks = scatter.picks;
    const std::array<double, 5> identities{0, 0, 1, -INFINITY, INFINITY};
    std::vector results(picks.rows.count(), identities[static_cast<int>(scatter.combine)]);
    std::vector<int> broken;
    for_each_pick(picks, buffers, [&](int pick, int place, int row) {
        if (place < 0) return broken.push_back(row);
        const float value =
            buffers.operands[0][pick % (picks.stored * picks.count * picks.rows.inner)];
        results[place] = combined(scatter.combine, results[place], value);
    });
    for (const int row : broken) {
        for (int k = 0; k < picks.rows.length; ++k)
            results[picks.rows.start(row) + k * picks.rows.inner] = NAN;
    }
    std::ranges::copy(results, buffers.output);
}

void run_backward(const ScatterProblem& scatter, const Buffers& buffers) {
    const Picks& picks = scatter.picks;
    std::fill_n(buffers.output,
                buffers.operand == 0 ? picks.picked().count() : picks.indices.extent(), 0.0F);
    for_each_pick(picks, buffers, [&](int pick, int place, int /*row*/) {
        if (buffers.operand != 0 || place < 0) return;
        const double value = buffers.operands[0][pick];
        const double result = buffers.forward_output[place];
        double slope = scatter.combine == Combine::Mul ? result / value : 1;
        if (scatter.combine >= Combine::Max && value != result) slope = 0;
        buffers.output[pick] = static_cast<float>(buffers.input[place] * slope);
    });
}

void run(const TopKProblem& top, const Buffers& buffers) {
    const Rows& rows = top.rows;
    for (int row = 0; row < rows.rows(); ++row) {
        const auto rank = [&](int i) {
            const float value = buffers.input[rows.start(row) + i * rows.inner];
            return std::pair(std::isnan(value), std::isnan(value) ? 0 : value);
        };
        std::vector<int> order(rows.length);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, [&](int a, int b) {
            return top.is_largest ? rank(a) > rank(b) : rank(a) < rank(b);
        });
        for (int j = 0; j < top.k; ++j)
            buffers.output[top.picked().start(row) + j * rows.inner] = static_cast<float>(order[j]);
    }
}

}  // namespace convscope::kernels::reference
