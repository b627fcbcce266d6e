#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

float window_max(const MaxPoolProblem& pool, const float* plane, int y, int x) {
    float best = -std::numeric_limits<float>::infinity();
    for (int ky = 0; ky < pool.y.kernel; ++ky) {
        for (int kx = 0; kx < pool.x.kernel; ++kx) {
            const int row = pool.y.source(y, ky);
            const int column = pool.x.source(x, kx);
            if (!pool.y.contains(row) || !pool.x.contains(column)) continue;
            const float value = plane[row * pool.x.input + column];
            if (std::isnan(value)) return value;
            best = std::fmax(best, value);
        }
    }
    return best;
}

/// The argmax's index in the plane, or -1 in the padding. The first of a tie wins, as in PyTorch.
int window_winner(const MaxPoolProblem& pool, const float* plane, int y, int x) {
    int winner = -1;
    for (int tap = 0; tap < pool.y.kernel * pool.x.kernel; ++tap) {
        const int row = pool.y.source(y, tap / pool.x.kernel);
        const int column = pool.x.source(x, tap % pool.x.kernel);
        if (!pool.y.contains(row) || !pool.x.contains(column)) continue;
        const int here = row * pool.x.input + column;
        if (winner < 0 || plane[here] > plane[winner]) winner = here;
    }
    return winner;
}

float winning_index(const MaxPoolProblem& pool, int plane, int winner) {
    const int row = winner / pool.x.input;
    const int column = winner % pool.x.input;
    const bool by_rows = pool.result == MaxPoolProblem::Result::IndexByRows;
    return static_cast<float>(plane % pool.planes_per_item * pool.y.input * pool.x.input +
                              (by_rows ? winner : column * pool.y.input + row));
}

}  // namespace

void run(const MaxPoolProblem& pool, const Buffers& buffers) {
    float* output = buffers.output;
    for (int plane = 0; plane < pool.planes; ++plane) {
        const float* input = buffers.input + plane * pool.y.input * pool.x.input;
        for (int y = 0; y < pool.y.output; ++y) {
            for (int x = 0; x < pool.x.output; ++x) {
                *output++ = pool.result == MaxPoolProblem::Result::Value
                                ? window_max(pool, input, y, x)
                                : winning_index(pool, plane, window_winner(pool, input, y, x));
            }
        }
    }
}

void run_backward(const MaxPoolProblem& pool, const Buffers& buffers) {
    std::vector<double> sums(pool.input_count());
    for (int index = 0; index < pool.output_count(); ++index) {
        const int first = index / (pool.y.output * pool.x.output) * pool.y.input * pool.x.input;
        const int winner =
            window_winner(pool, buffers.forward_input + first,
                          index / pool.x.output % pool.y.output, index % pool.x.output);
        if (winner >= 0) sums[first + winner] += buffers.input[index];
    }
    std::ranges::copy(sums, buffers.output);
}

}  // namespace convscope::kernels::reference
