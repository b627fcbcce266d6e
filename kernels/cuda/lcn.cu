// Local contrast normalisation.
//   naive   a thread for each output: nine loads each
//   strips  a thread for four outputs of a column, whose windows overlap: 18 loads in place of 36
#include "kernels/cuda/common.cuh"
#include "kernels/cuda/ladders.hpp"

namespace convscope::kernels::cuda {
namespace {

constexpr int kStripRows = 4;

constexpr int strip_count(const LcnProblem& lcn, int rows) {
    return lcn.planes * divide_up(lcn.height, rows) * lcn.width;
}

template <int kRows>
__global__ void normalise_strips(LcnProblem lcn, Buffers buffers) {
    const int index = thread_index();
    if (index >= strip_count(lcn, kRows)) return;
    const int strips_down = divide_up(lcn.height, kRows);
    const int x = index % lcn.width;
    const int top = index / lcn.width % strips_down * kRows;
    const int first = index / lcn.width / strips_down * lcn.height * lcn.width;

    float window[kRows + 2][3];
#pragma unroll
    for (int i = 0; i < kRows + 2; ++i) {
#pragma unroll
        for (int j = 0; j < 3; ++j) {
            const int row = top + i - 1;
            const int column = x + j - 1;
            const bool inside = row >= 0 && row < lcn.height && column >= 0 && column < lcn.width;
            window[i][j] = inside ? __ldg(buffers.input + first + row * lcn.width + column) : 0.0F;
        }
    }
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
        if (top + i >= lcn.height) break;
        buffers.output[first + (top + i) * lcn.width + x] =
            normalise_contrast(window[i], window[i + 1], window[i + 2]);
    }
}

}  // namespace

Ladder ladder(const LcnProblem& lcn) {
    return {{.name = "naive",
             .summary = "One thread for each output value.",
             .run = with_threads(strip_count(lcn, 1), normalise_strips<1>, lcn)},
            {.name = "strips",
             .summary = "Each thread keeps four overlapping windows in registers.",
             .run = with_threads(strip_count(lcn, kStripRows), normalise_strips<kStripRows>, lcn)}};
}

}  // namespace convscope::kernels::cuda
