// Arithmetic shared by the CPU and CUDA kernels. NaN passes through all of it, so that a broken
// value stays visible in every later layer.
#pragma once

#include <cmath>

#ifdef __CUDACC__
#define CONVSCOPE_SCALAR __host__ __device__ inline
#else
#define CONVSCOPE_SCALAR [[gnu::always_inline]] inline
#endif

namespace convscope::kernels {

template <class Integer>
constexpr Integer divide_up(Integer value, Integer divisor) {
    return (value + divisor - 1) / divisor;
}

CONVSCOPE_SCALAR float rectify(float value) {
    return value < 0.0F ? 0.0F : value;
}

CONVSCOPE_SCALAR float larger(float best, float value) {
    return (value > best || std::isnan(value)) ? value : best;
}

/// LCN of the centre of a 3x3 window, given as three rows of three values.
/// The variance is taken about the mean: E[x^2] - E[x]^2 loses four digits on bright, flat areas.
CONVSCOPE_SCALAR float normalise_contrast(const float* above, const float* row,
                                          const float* below) {
    float sum = 0.0F;
    for (int i = 0; i < 3; ++i) sum += above[i] + row[i] + below[i];
    const float mean = sum * (1.0F / 9.0F);
    float squares = 0.0F;
    for (int i = 0; i < 3; ++i) {
        const float top = above[i] - mean;
        const float middle = row[i] - mean;
        const float bottom = below[i] - mean;
        squares += top * top + middle * middle + bottom * bottom;
    }
    const float deviation = std::sqrt(squares * (1.0F / 9.0F));
    return row[1] / (deviation < 1.0F ? 1.0F : deviation);
}

}  // namespace convscope::kernels
