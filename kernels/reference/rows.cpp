// The operators that work on a row at a time. Each is a function from a row to its results, and its
// gradient is found by finite differences.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

using Row = std::vector<double>;

template <class Term>
double sum_of(const Row& x, Term term) {
    return std::transform_reduce(x.begin(), x.end(), 0.0, std::plus{}, term);
}

double reduced(Reduction reduction, const Row& x) {
    using enum Reduction;
    const double sum = sum_of(x, std::identity{});
    const double squares = sum_of(x, [](double v) { return v * v; });
    if (std::isnan(squares)) return squares;
    const double peak = x.empty() ? -INFINITY : std::ranges::max(x);
    const auto backwards = std::views::reverse(x);
    switch (reduction) {
        case Sum: return sum;
        case Mean: return sum / static_cast<double>(x.size());
        case Max: return peak;
        case Min: return x.empty() ? INFINITY : std::ranges::min(x);
        case Product: return std::reduce(x.begin(), x.end(), 1.0, std::multiplies{});
        case L1: return sum_of(x, [](double v) { return std::abs(v); });
        case L2: return std::sqrt(squares);
        case SumSquare: return squares;
        case LogSum: return std::log(sum);
        case FirstArgMax: return std::ranges::max_element(x) - x.begin();
        case FirstArgMin: return std::ranges::min_element(x) - x.begin();
        case LastArgMax: return backwards.end() - std::ranges::max_element(backwards) - 1;
        case LastArgMin: return backwards.end() - std::ranges::min_element(backwards) - 1;
        case LogSumExp: break;
    }
    return peak + std::log(sum_of(x, [=](double v) { return std::exp(v - peak); }));
}

Row results(const ReduceProblem& reduce, const Buffers& /*buffers*/, int /*row*/, const Row& x) {
    return {reduced(reduce.reduction, x)};
}

Row results(const NormaliseProblem& norm, const Buffers& buffers, int row, Row x) {
    const double mean = reduced(Reduction::Mean, x);
    const double variance =
        sum_of(x, [=](double v) { return (v - mean) * (v - mean); }) / norm.rows.length;
    for (int i = 0; i < norm.rows.length; ++i) {
        const int gain = norm.first_gain(row) + i / norm.values_per_gain;
        x[i] = (x[i] - mean) / std::sqrt(variance + norm.epsilon) * buffers.weights[gain] +
               buffers.bias[gain];
    }
    return x;
}

Row results(const LrnProblem& lrn, const Buffers& /*buffers*/, int /*row*/, const Row& x) {
    Row y(x.size());
    for (int c = 0; c < lrn.rows.length; ++c) {
        const Row window(x.begin() + std::max(c - (lrn.size - 1) / 2, 0),
                         x.begin() + std::min(c + lrn.size / 2 + 1, lrn.rows.length));
        const double squares = reduced(Reduction::SumSquare, window);
        y[c] = x[c] / std::pow(lrn.bias + double{lrn.alpha} / lrn.size * squares, lrn.beta);
    }
    return y;
}

Row read_row(const float* values, const Rows& rows, int row) {
    Row x(rows.length);
    for (int i = 0; i < rows.length; ++i) x[i] = values[rows.start(row) + i * rows.inner];
    return x;
}

void write_row(float* values, const Rows& rows, int row, const Row& x) {
    const Rows written{rows.outer, static_cast<int>(x.size()), rows.inner};
    for (int i = 0; i < written.length; ++i) {
        values[written.start(row) + i * rows.inner] = static_cast<float>(x[i]);
    }
}

template <class RowProblem>
void run_rows(const RowProblem& problem, const Buffers& buffers) {
    const Rows& rows = problem.rows;
    for (int row = 0; row < rows.rows(); ++row) {
        write_row(buffers.output, rows, row,
                  results(problem, buffers, row, read_row(buffers.input, rows, row)));
    }
}

template <class RowProblem>
void run_rows_backward(const RowProblem& problem, const Buffers& buffers) {
    const Rows& rows = problem.rows;
    const Rows outputs{rows.outer, problem.output_count() / rows.rows(), rows.inner};
    for (int row = 0; row < rows.rows(); ++row) {
        const Row x = read_row(buffers.forward_input, rows, row);
        const Row gradient = read_row(buffers.input, outputs, row);
        Row slopes(x.size());
        for (std::size_t i = 0; i < x.size(); ++i) {
            const auto loss = [&](double near) {
                Row nudged = x;
                nudged[i] = near;
                const Row y = results(problem, buffers, row, nudged);
                return std::inner_product(y.begin(), y.end(), gradient.begin(), 0.0);
            };
            slopes[i] = x[i] == -INFINITY ? 0 : slope_by_difference(loss, x[i]);
        }
        write_row(buffers.output, rows, row, slopes);
    }
}

}  // namespace

void run(const ReduceProblem& reduce, const Buffers& buffers) {
    run_rows(reduce, buffers);
}
void run(const NormaliseProblem& norm, const Buffers& buffers) {
    run_rows(norm, buffers);
}
void run(const LrnProblem& lrn, const Buffers& buffers) {
    run_rows(lrn, buffers);
}

void run_backward(const ReduceProblem& reduce, const Buffers& buffers) {
    if (gives_index(reduce.reduction)) {
        std::fill_n(buffers.output, reduce.rows.count(), 0.0F);
        return;
    }
    run_rows_backward(reduce, buffers);
}
void run_backward(const NormaliseProblem& norm, const Buffers& buffers) {
    run_rows_backward(norm, buffers);
}
void run_backward(const LrnProblem& lrn, const Buffers& buffers) {
    run_rows_backward(lrn, buffers);
}

}  // namespace convscope::kernels::reference
