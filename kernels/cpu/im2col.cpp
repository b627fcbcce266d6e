#include "kernels/cpu/im2col.hpp"

#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {

std::pair<int, int> outputs_inside(const Axis& x, int shift) {
    const int begin = std::min(divide_up(std::max(-shift, 0), x.stride), x.output);
    return {begin, std::clamp(divide_up(std::max(x.input - shift, 0), x.stride), begin, x.output)};
}

CONVSCOPE_VECTORISED void im2col_tap(const ConvProblem& conv, const float* plane, int tap,
                                     Band band, float* out) {
    const Axis x = conv.x;
    const int shift = x.source(0, tap % x.kernel);
    const auto [begin, end] = outputs_inside(x, shift);
    std::fill_n(out, band.rows * x.output, 0.0F);
    for (int y = band.first_row; y < band.first_row + band.rows; ++y, out += x.output) {
        const int row = conv.y.source(y, tap / x.kernel);
        if (!conv.y.contains(row)) continue;
        const float* in = plane + row * x.input;
        // The usual strides are spelled out so that the compiler can vectorise them.
        if (x.stride == 1) {
            for (int i = begin; i < end; ++i) out[i] = in[shift + i];
        } else if (x.stride == 2) {
            for (int i = begin; i < end; ++i) out[i] = in[shift + 2 * i];
        } else {
            for (int i = begin; i < end; ++i) out[i] = in[shift + x.stride * i];
        }
    }
}

CONVSCOPE_VECTORISED void col2im_tap(const ConvProblem& conv, const float* in, int tap, Band band,
                                     float* plane) {
    const Axis x = conv.x;
    const int shift = x.source(0, tap % x.kernel);
    const auto [begin, end] = outputs_inside(x, shift);
    for (int y = band.first_row; y < band.first_row + band.rows; ++y, in += x.output) {
        const int row = conv.y.source(y, tap / x.kernel);
        if (!conv.y.contains(row)) continue;
        for (int i = begin; i < end; ++i) plane[row * x.input + shift + x.stride * i] += in[i];
    }
}

}  // namespace convscope::kernels::cpu
