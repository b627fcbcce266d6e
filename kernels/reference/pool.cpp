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

}  // namespace

void run(const MaxPoolProblem& pool, const Buffers& buffers) {
    float* output = buffers.output;
    for (int plane = 0; plane < pool.planes; ++plane) {
        const float* input = buffers.input + plane * pool.y.input * pool.x.input;
        for (int y = 0; y < pool.y.output; ++y) {
            for (int x = 0; x < pool.x.output; ++x) *output++ = window_max(pool, input, y, x);
        }
    }
}

void run_backward(const MaxPoolProblem& pool, const Buffers& buffers) {
    std::vector<double> sums(pool.input_count());
    for (int index = 0; index < pool.output_count(); ++index) {
        const int first = index / (pool.y.output * pool.x.output) * pool.y.input * pool.x.input;
        int winner = -1;  // Of equal values the first wins, as in PyTorch.
        for (int tap = 0; tap < pool.y.kernel * pool.x.kernel; ++tap) {
            const int row =
                pool.y.source(index / pool.x.output % pool.y.output, tap / pool.x.kernel);
            const int column = pool.x.source(index % pool.x.output, tap % pool.x.kernel);
            if (!pool.y.contains(row) || !pool.x.contains(column)) continue;
            const int here = first + row * pool.x.input + column;
            if (winner < 0 || buffers.forward_input[here] > buffers.forward_input[winner])
                winner = here;
        }
        if (winner >= 0) sums[winner] += buffers.input[index];
    }
    std::ranges::copy(sums, buffers.output);
}

}  // namespace convscope::kernels::reference
