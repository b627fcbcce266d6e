// Arithmetic shared by the CPU and CUDA kernels. NaN passes through all of it, so that a broken
// value stays visible in every later layer.
#pragma once

#include <cmath>

#include "kernels/common/problem.hpp"

#ifdef __CUDACC__
#define CONVSCOPE_SCALAR __host__ __device__ inline
#else
#define CONVSCOPE_SCALAR [[gnu::always_inline]] inline
#endif

namespace convscope::kernels {

CONVSCOPE_SCALAR float rectify(float value) {
    return value < 0.0F ? 0.0F : value;
}

CONVSCOPE_SCALAR float larger(float best, float value) {
    return (value > best || std::isnan(value)) ? value : best;
}

CONVSCOPE_SCALAR float pass_gate(Gate gate, float signal, float forward_input) {
    const bool needs_active = gate == Gate::Active || gate == Gate::ActiveAndPositive;
    const bool needs_positive = gate == Gate::Positive || gate == Gate::ActiveAndPositive;
    return (needs_active && forward_input <= 0.0F) || (needs_positive && signal < 0.0F) ? 0.0F
                                                                                        : signal;
}

struct Spread {
    float mean;
    float variance;
};

/// The mean and variance of a 3x3 window, given as three rows. The variance is taken about the
/// mean, since E[x^2] - E[x]^2 loses four digits on bright, flat areas.
CONVSCOPE_SCALAR Spread window_spread(const float* above, const float* row, const float* below) {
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
    return {mean, squares * (1.0F / 9.0F)};
}

/// LCN of the window's centre.
CONVSCOPE_SCALAR float normalise_contrast(const float* above, const float* row,
                                          const float* below) {
    const float variance = window_spread(above, row, below).variance;
#ifdef __CUDA_ARCH__
    return variance <= 1.0F ? row[1] : row[1] * rsqrtf(variance);
#else
    return row[1] / std::sqrt(variance < 1.0F ? 1.0F : variance);
#endif
}

/// The gradient that one LCN output contributes: `direct` to its own input, and `-pull * (x -
/// mean)` to each input x of its window.
struct ContrastGradient {
    float direct;
    float pull;
    float mean;
};

CONVSCOPE_SCALAR ContrastGradient contrast_gradient(const float* above, const float* row,
                                                    const float* below, float gradient) {
    const auto [mean, variance] = window_spread(above, row, below);
    const float deviation = std::sqrt(variance);
    const float direct = gradient / (deviation < 1.0F ? 1.0F : deviation);
    return {direct, deviation <= 1.0F ? 0.0F : direct * row[1] / (9.0F * deviation * deviation),
            mean};
}

/// The max pool's argmax (its switch): the index in the plane of the window's first value that
/// equals `maximum`, or -1 if none does.
CONVSCOPE_SCALAR int pool_winner(const MaxPoolProblem& pool, const float* plane, int y, int x,
                                 float maximum) {
    for (int ky = 0; ky < pool.y.kernel; ++ky) {
        for (int kx = 0; kx < pool.x.kernel; ++kx) {
            const int row = pool.y.source(y, ky);
            const int column = pool.x.source(x, kx);
            const int index = row * pool.x.input + column;
            if (pool.y.contains(row) && pool.x.contains(column) && plane[index] == maximum)
                return index;
        }
    }
    return -1;
}

/// What a pool that gives indices stores for the winner `index` of plane `plane`.
CONVSCOPE_SCALAR float pool_index(const MaxPoolProblem& pool, int plane, int index) {
    if (pool.result == MaxPoolProblem::Result::IndexByColumns) {
        index = index % pool.x.input * pool.y.input + index / pool.x.input;
    }
    return static_cast<float>(plane % pool.planes_per_item * pool.y.input * pool.x.input + index);
}

/// The gradient of one softmax input. `expected` is the row's sum of softmax_pull.
CONVSCOPE_SCALAR float softmax_gradient(bool is_log, float gradient, float y, float expected) {
    return is_log ? gradient - std::exp(y) * expected : y * (gradient - expected);
}

CONVSCOPE_SCALAR float softmax_pull(bool is_log, float gradient, float y) {
    return is_log ? gradient : gradient * y;
}

}  // namespace convscope::kernels
