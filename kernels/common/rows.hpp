// Reductions and normalisation of one row, written once for the CPU and CUDA kernels.
//
// A Team is the threads that share a row. Each takes the values from `first()` on, `kSize` apart;
// `sum`, `product` and `largest` combine one `Number` from each, and all get the result.
#pragma once

#include "kernels/common/elementwise.hpp"
#include "kernels/common/variant.hpp"

namespace convscope::kernels {

template <class Real>
struct OneThread {
    using Number = Real;
    static constexpr int kSize = 1;

    static constexpr int first() { return 0; }
    static constexpr Real sum(Real value) { return value; }
    static constexpr Real product(Real value) { return value; }
    static constexpr float largest(float value) { return value; }
};

template <class Team, class Term>
CONVSCOPE_SCALAR auto sum_over(int length, Term term) {
    typename Team::Number total = 0;
    for (int i = Team::first(); i < length; i += Team::kSize) total += term(i);
    return Team::sum(total);
}

template <class Team, class Term>
CONVSCOPE_SCALAR float largest_over(int length, Term term) {
    float best = -INFINITY;
    for (int i = Team::first(); i < length; i += Team::kSize) best = larger(best, term(i));
    return Team::largest(best);
}

template <class Team, class Term>
CONVSCOPE_SCALAR auto product_over(int length, Term term) {
    typename Team::Number product = 1;
    for (int i = Team::first(); i < length; i += Team::kSize) product *= term(i);
    return Team::product(product);
}

/// The argmax of the terms, or NaN if one is NaN. A `direction` of -1 takes the first of equal
/// terms, and 1 the last.
template <class Team, class Term>
CONVSCOPE_SCALAR float place_of_largest(int length, float direction, Term term) {
    const float peak = largest_over<Team>(length, term);
    const float place = largest_over<Team>(
        length, [&](int i) { return term(i) == peak ? direction * i : -INFINITY; });
    return std::isnan(peak) ? peak : std::abs(place);
}

template <class Team, class Term>
CONVSCOPE_SCALAR float reduced(Reduction reduction, int n, Term x) {
    using enum Reduction;
    const auto square = [&](int i) { return x(i) * x(i); };
    const auto negated = [&](int i) { return -x(i); };
    switch (reduction) {
        case Sum: return sum_over<Team>(n, x);
        case Mean: return sum_over<Team>(n, x) / n;
        case Max: return largest_over<Team>(n, x);
        case Min: return -largest_over<Team>(n, negated);
        case Product: return product_over<Team>(n, x);
        case L1: return sum_over<Team>(n, [&](int i) { return std::abs(x(i)); });
        case L2: return std::sqrt(sum_over<Team>(n, square));
        case SumSquare: return sum_over<Team>(n, square);
        case LogSum: return std::log(sum_over<Team>(n, x));
        case FirstArgMax: return place_of_largest<Team>(n, -1, x);
        case FirstArgMin: return place_of_largest<Team>(n, -1, negated);
        case LastArgMax: return place_of_largest<Team>(n, 1, x);
        case LastArgMin: return place_of_largest<Team>(n, 1, negated);
        case LogSumExp: break;
    }
    const float peak = largest_over<Team>(n, x);
    const auto total = sum_over<Team>(n, [&](int i) { return std::exp(x(i) - peak); });
    return std::isinf(peak) ? peak : peak + std::log(total);
}

template <class Team>
CONVSCOPE_SCALAR void run_row(const ReduceProblem& reduce, const Buffers& buffers, int row) {
    const float* input = buffers.input + reduce.rows.start(row);
    const float result = reduced<Team>(reduce.reduction, reduce.rows.length,
                                       [&](int i) { return input[i * reduce.rows.inner]; });
    if (Team::first() == 0) buffers.output[row] = result;
}

template <class Team>
CONVSCOPE_SCALAR void run_row_backward(const ReduceProblem& reduce, const Buffers& buffers,
                                       int row) {
    using enum Reduction;
    const Rows& rows = reduce.rows;
    const int start = rows.start(row);
    const int n = rows.length;
    const auto x = [&](int i) { return buffers.forward_input[start + i * rows.inner]; };
    const float y = buffers.forward_output[row];
    const auto send = [&](auto slope_at) {
        for (int i = Team::first(); i < n; i += Team::kSize) {
            buffers.output[start + i * rows.inner] = times_slope(buffers.input[row], slope_at(i));
        }
    };
    switch (reduce.reduction) {
        case Sum: return send([](int) { return 1.0F; });
        case Mean: return send([&](int) { return 1.0F / n; });
        case L1: return send([&](int i) { return sign_of(x(i)); });
        case L2: return send([&](int i) { return y == 0 ? 0.0F : x(i) / y; });
        case SumSquare: return send([&](int i) { return 2 * x(i); });
        case LogSum: return send([&](int) { return std::exp(-y); });
        case LogSumExp: return send([&](int i) { return std::exp(x(i) - y); });
        case Max:
        case Min: {
            // Tied values share the gradient equally.
            const float winners = sum_over<Team>(n, [&](int i) { return one_if(x(i) == y); });
            return send([&](int i) { return x(i) == y ? 1.0F / winners : 0.0F; });
        }
        case FirstArgMax:
        case FirstArgMin:
        case LastArgMax:
        case LastArgMin: return send([](int) { return 0.0F; });
        case Product: break;
    }
    const float zeros = sum_over<Team>(n, [&](int i) { return one_if(x(i) == 0); });
    const float rest = product_over<Team>(n, [&](int i) { return x(i) == 0 ? 1.0F : x(i); });
    send([&](int i) { return x(i) == 0 ? rest * one_if(zeros == 1) : y / x(i); });
}

struct Standard {
    float mean;
    float scale;  ///< 1 / sqrt(variance + epsilon)
};

template <class Team, class Term>
CONVSCOPE_SCALAR Standard standard_of(const NormaliseProblem& norm, Term x) {
    const int n = norm.rows.length;
    const float mean = sum_over<Team>(n, x) / n;
    const float squares = sum_over<Team>(n, [&](int i) { return (x(i) - mean) * (x(i) - mean); });
    return {mean, 1.0F / std::sqrt(squares / n + norm.epsilon)};
}

template <class Team>
CONVSCOPE_SCALAR void run_row(const NormaliseProblem& norm, const Buffers& buffers, int row) {
    const int start = norm.rows.start(row);
    const int step = norm.rows.inner;
    const auto x = [&](int i) { return buffers.input[start + i * step]; };
    const auto [mean, scale] = standard_of<Team>(norm, x);
    const int first_gain = norm.first_gain(row);
    for (int i = Team::first(); i < norm.rows.length; i += Team::kSize) {
        const int gain = first_gain + i / norm.values_per_gain;
        buffers.output[start + i * step] =
            (x(i) - mean) * scale * buffers.weights[gain] + buffers.bias[gain];
    }
}

// With z the standardised value and g = gain * dy: dx = scale * (g - mean(g) - z * mean(g * z)).
template <class Team>
CONVSCOPE_SCALAR void run_row_backward(const NormaliseProblem& norm, const Buffers& buffers,
                                       int row) {
    const int start = norm.rows.start(row);
    const int step = norm.rows.inner;
    const int n = norm.rows.length;
    const auto x = [&](int i) { return buffers.forward_input[start + i * step]; };
    const Standard standard = standard_of<Team>(norm, x);
    const float* gains = buffers.weights + norm.first_gain(row);
    const auto z = [&](int i) { return (x(i) - standard.mean) * standard.scale; };
    const auto g = [&](int i) {
        return buffers.input[start + i * step] * gains[i / norm.values_per_gain];
    };
    const float level = sum_over<Team>(n, g) / n;
    const float tilt = sum_over<Team>(n, [&](int i) { return g(i) * z(i); }) / n;
    for (int i = Team::first(); i < n; i += Team::kSize) {
        buffers.output[start + i * step] = standard.scale * (g(i) - level - z(i) * tilt);
    }
}

}  // namespace convscope::kernels
