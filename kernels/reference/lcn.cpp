#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

struct Window {
    std::array<int, 9> indices;  ///< Each index in the plane, or -1 in the padding.
    double mean;
    double deviation;
};

Window window_at(const LcnProblem& lcn, const float* plane, int y, int x) {
    std::array<int, 9> indices{};
    std::array<double, 9> window{};
    for (int tap = 0; tap < 9; ++tap) {
        const int row = y + tap / 3 - 1;
        const int column = x + tap % 3 - 1;
        const bool inside = row >= 0 && row < lcn.height && column >= 0 && column < lcn.width;
        indices[tap] = inside ? row * lcn.width + column : -1;
        if (inside) window[tap] = plane[indices[tap]];
    }
    const double mean = std::accumulate(window.begin(), window.end(), 0.0) / 9;
    double squares = 0;
    for (const double value : window) squares += (value - mean) * (value - mean);
    return {indices, mean, std::sqrt(squares / 9)};
}

}  // namespace

void run(const LcnProblem& lcn, const Buffers& buffers) {
    float* output = buffers.output;
    for (int plane = 0; plane < lcn.planes; ++plane) {
        const float* input = buffers.input + plane * lcn.height * lcn.width;
        for (int y = 0; y < lcn.height; ++y) {
            for (int x = 0; x < lcn.width; ++x) {
                const double deviation = window_at(lcn, input, y, x).deviation;
                const double divisor = deviation < 1 ? 1 : deviation;
                *output++ = static_cast<float>(input[y * lcn.width + x] / divisor);
            }
        }
    }
}

// Where s > 1: d(x_i / s) = dx_i / s - x_i / s^2 * ds, and ds/dx_j = (x_j - mean) / (9 s).
void run_backward(const LcnProblem& lcn, const Buffers& buffers) {
    const int area = lcn.height * lcn.width;
    for (int plane = 0; plane < lcn.planes; ++plane) {
        const float* x = buffers.forward_input + plane * area;
        std::vector<double> sums(area);
        for (int i = 0; i < area; ++i) {
            const double gradient = buffers.input[plane * area + i];
            const auto [indices, mean, s] = window_at(lcn, x, i / lcn.width, i % lcn.width);
            sums[i] += gradient / std::max(s, 1.0);
            for (const int j : indices) {
                if (s > 1 && j >= 0) sums[j] -= gradient * x[i] / (s * s) * (x[j] - mean) / (9 * s);
            }
        }
        std::ranges::copy(sums, buffers.output + plane * area);
    }
}

}  // namespace convscope::kernels::reference
