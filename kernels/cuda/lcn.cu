// Local contrast normalisation.
//   naive   a thread for each output: nine loads each
//   strips  a thread for four outputs of a column, whose windows overlap: 18 loads in place of 36
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

constexpr int kStripRows = 4;

constexpr int strip_count(const LcnProblem& lcn, int rows) {
    return lcn.planes * divide_up(lcn.height, rows) * lcn.width;
}

/// Fills `window` from the plane, starting at (top, left), with zeros outside it.
template <int kRows, int kColumns>
__device__ void load_window(const LcnProblem& lcn, const float* plane, int top, int left,
                            float (&window)[kRows][kColumns]) {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
        for (int j = 0; j < kColumns; ++j) {
            const int row = top + i;
            const int column = left + j;
            const bool inside = row >= 0 && row < lcn.height && column >= 0 && column < lcn.width;
            window[i][j] = inside ? plane[row * lcn.width + column] : 0.0F;
        }
    }
}

template <int kRows>
__global__ void normalise_strips(LcnProblem lcn, Buffers buffers) {
    await_inputs();
    const int index = thread_index();
    if (index >= strip_count(lcn, kRows)) return;
    const int strips_down = divide_up(lcn.height, kRows);
    const int x = index % lcn.width;
    const int top = index / lcn.width % strips_down * kRows;
    const int first = index / lcn.width / strips_down * lcn.height * lcn.width;

    float window[kRows + 2][3];
    load_window(lcn, buffers.input + first, top - 1, x - 1, window);
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
        if (top + i >= lcn.height) break;
        buffers.output[first + (top + i) * lcn.width + x] =
            normalise_contrast(window[i], window[i + 1], window[i + 2]);
    }
}

// An input belongs to nine windows, which together span 5x5 values; all of it fits in registers.
__global__ void carry_contrast_back(LcnProblem lcn, Buffers buffers) {
    await_inputs();
    const int index = thread_index();
    if (index >= lcn.output_count()) return;
    const int x = index % lcn.width;
    const int y = index / lcn.width % lcn.height;
    const int first = index - y * lcn.width - x;
    float values[5][5];
    float gradients[3][3];
    load_window(lcn, buffers.forward_input + first, y - 2, x - 2, values);
    load_window(lcn, buffers.input + first, y - 1, x - 1, gradients);

    float sum = 0.0F;
#pragma unroll
    for (int tap = 0; tap < 9; ++tap) {
        const int i = tap / 3;
        const int j = tap % 3;
        const ContrastGradient sent =
            contrast_gradient(&values[i][j], &values[i + 1][j], &values[i + 2][j], gradients[i][j]);
        sum += (tap == 4 ? sent.direct : 0.0F) - sent.pull * (values[2][2] - sent.mean);
    }
    buffers.output[index] = sum;
}

}  // namespace

KernelVariants variants_for(const LcnProblem& lcn) {
    return {{.name = "naive",
             .summary = "One thread for each output value.",
             .run = with_threads(strip_count(lcn, 1), normalise_strips<1>, lcn)},
            {.name = "strips",
             .summary = "Each thread keeps four overlapping windows in registers.",
             .run = with_threads(strip_count(lcn, kStripRows), normalise_strips<kStripRows>, lcn)}};
}

KernelVariants backward_variants_for(const LcnProblem& lcn) {
    return {{.name = "gather",
             .summary = "Each input collects from the nine windows that hold it.",
             .run = with_threads(lcn.output_count(), carry_contrast_back, lcn)}};
}

}  // namespace convscope::kernels::cuda
