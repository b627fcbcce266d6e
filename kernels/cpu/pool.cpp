// Separable max pooling: a vertical pass and then a horizontal one, both along rows in memory.
#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/common/scalar.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

constexpr float kLowest = -std::numeric_limits<float>::infinity();

/// The length of a row with its padding on both sides.
int padded_width(const Axis& x) {
    return x.pad + std::max(x.input, x.source(x.output - 1, x.kernel - 1) + 1);
}

/// `tall` is a padded row of scratch, with kLowest in its padding.
CONVSCOPE_VECTORISED void pool_plane(const MaxPoolProblem& pool, const float* input, float* tall,
                                     float* output) {
    const Axis x = pool.x;
    float* inside = tall + x.pad;
    for (int y = 0; y < pool.y.output; ++y, output += x.output) {
        std::fill_n(inside, x.input, kLowest);
        for (int tap = 0; tap < pool.y.kernel; ++tap) {
            const int row = pool.y.source(y, tap);
            if (!pool.y.contains(row)) continue;
            const float* values = input + row * x.input;
            for (int i = 0; i < x.input; ++i) inside[i] = larger(inside[i], values[i]);
        }
        std::fill_n(output, x.output, kLowest);
        for (int tap = 0; tap < x.kernel; ++tap) {
            const float* values = tall + tap * x.dilation;
            // The usual stride is spelled out so that the compiler can vectorise it.
            if (x.stride == 2) {
                for (int i = 0; i < x.output; ++i) output[i] = larger(output[i], values[2 * i]);
            } else {
                for (int i = 0; i < x.output; ++i) {
                    output[i] = larger(output[i], values[x.stride * i]);
                }
            }
        }
    }
}

void replace_by_indices(const MaxPoolProblem& pool, int plane, const float* input, float* maxima) {
    for (int i = 0; i < pool.y.output * pool.x.output; ++i) {
        maxima[i] = pool_index(
            pool, plane, pool_winner(pool, input, i / pool.x.output, i % pool.x.output, maxima[i]));
    }
}

void pool_planes(const MaxPoolProblem& pool, const Buffers& buffers) {
#pragma omp parallel if (pool.output_count() * 4LL > kWorthThreads)
    {
        std::vector<float> tall(padded_width(pool.x), kLowest);
#pragma omp for
        for (int plane = 0; plane < pool.planes; ++plane) {
            const float* input = buffers.input + plane * pool.y.input * pool.x.input;
            float* output = buffers.output + plane * pool.y.output * pool.x.output;
            pool_plane(pool, input, tall.data(), output);
            if (pool.result != MaxPoolProblem::Result::Value)
                replace_by_indices(pool, plane, input, output);
        }
    }
}

void unpool_planes(const MaxPoolProblem& pool, const Buffers& buffers) {
    const int area = pool.y.input * pool.x.input;
#pragma omp parallel for if (pool.input_count() > kWorthThreads)
    for (int plane = 0; plane < pool.planes; ++plane) {
        float* sums = buffers.output + plane * area;
        std::fill_n(sums, area, 0.0F);
        int index = plane * pool.y.output * pool.x.output;
        for (int y = 0; y < pool.y.output; ++y) {
            for (int x = 0; x < pool.x.output; ++x, ++index) {
                if (buffers.input[index] == 0.0F) continue;
                const int winner = pool_winner(pool, buffers.forward_input + plane * area, y, x,
                                               buffers.forward_output[index]);
                if (winner >= 0) sums[winner] += buffers.input[index];
            }
        }
    }
}

}  // namespace

KernelVariants variants_for(const MaxPoolProblem& pool) {
    return {{.name = "separable",
             .summary = "Takes the maximum down each window, then across, a row at a time.",
             .run = [pool](const Buffers& buffers) { pool_planes(pool, buffers); }}};
}

KernelVariants backward_variants_for(const MaxPoolProblem& pool) {
    return {{.name = "scatter",
             .summary = "Sends each gradient to the value that won its window.",
             .run = [pool](const Buffers& buffers) { unpool_planes(pool, buffers); }}};
}

}  // namespace convscope::kernels::cpu
