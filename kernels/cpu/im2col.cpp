#include "kernels/cpu/im2col.hpp"

#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {

std::pair<int, int> outputs_inside(const Axis& x, int shift) {
    const int begin = std::min(divide_up(std::max(-shift, 0), x.stride), x.output);
    return {begin, std::clamp(divide_up(std::max(x.input - shift, 0), x.stride), begin, x.output)};
}

CONVSCOPE_VECTORISED void im2col_stretch(const ConvProblem& conv, const float* plane, int tap,
                                         int first, int count, float* __restrict out) {
    const Axis x = conv.x;
    const int ky = tap / x.kernel;
    const int shift = x.source(0, tap % x.kernel);
    const auto [inside, outside] = outputs_inside(x, shift);
    std::fill_n(out, count, 0.0F);
    // `start` is where a row's first output would lie in `out`.
    for (int y = first / x.output, start = -(first % x.output); start < count;
         ++y, start += x.output) {
        const int row = conv.y.source(y, ky);
        if (!conv.y.contains(row)) continue;
        const float* in = plane + row * x.input;
        const int begin = std::max(inside, -start);
        const int end = std::min(outside, count - start);
        // The usual strides are spelled out so that the compiler can vectorise them.
        if (x.stride == 1) {
            for (int i = begin; i < end; ++i) out[start + i] = in[shift + i];
        } else if (x.stride == 2) {
            for (int i = begin; i < end; ++i) out[start + i] = in[shift + 2 * i];
        } else {
            for (int i = begin; i < end; ++i) out[start + i] = in[shift + x.stride * i];
        }
    }
}

void im2col_tap(const ConvProblem& conv, const float* plane, int tap, Band band, float* out) {
    im2col_stretch(conv, plane, tap, band.first_row * conv.x.output, band.rows * conv.x.output,
                   out);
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
