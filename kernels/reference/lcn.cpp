#include <array>
#include <cmath>
#include <numeric>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

double window_deviation(const LcnProblem& lcn, const float* plane, int y, int x) {
    std::array<double, 9> window{};
    for (int tap = 0; tap < 9; ++tap) {
        const int row = y + tap / 3 - 1;
        const int column = x + tap % 3 - 1;
        const bool inside = row >= 0 && row < lcn.height && column >= 0 && column < lcn.width;
        if (inside) window[tap] = plane[row * lcn.width + column];
    }
    const double mean = std::accumulate(window.begin(), window.end(), 0.0) / 9;
    double squares = 0;
    for (const double value : window) squares += (value - mean) * (value - mean);
    return std::sqrt(squares / 9);
}

}  // namespace

void run(const LcnProblem& lcn, const Buffers& buffers) {
    float* output = buffers.output;
    for (int plane = 0; plane < lcn.planes; ++plane) {
        const float* input = buffers.input + plane * lcn.height * lcn.width;
        for (int y = 0; y < lcn.height; ++y) {
            for (int x = 0; x < lcn.width; ++x) {
                const double deviation = window_deviation(lcn, input, y, x);
                const double divisor = deviation < 1 ? 1 : deviation;
                *output++ = static_cast<float>(input[y * lcn.width + x] / divisor);
            }
        }
    }
}

}  // namespace convscope::kernels::reference
