// Orders for weights, for variants on any device.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/problem.hpp"

namespace convscope::kernels {

/// A `pack_weights` that turns a dense layer's [input][output] into [output][input].
inline auto rows_by_output(const DenseProblem& dense) {
    return [inputs = dense.inputs, outputs = dense.outputs](const float* weights) {
        constexpr int kCacheLine = 16;
        std::vector<float> rows(std::size_t{1} * inputs * outputs);
        for (int first = 0; first < outputs; first += kCacheLine) {
            for (int in = 0; in < inputs; ++in) {
                for (int out = first; out < std::min(first + kCacheLine, outputs); ++out) {
                    rows[out * inputs + in] = weights[in * outputs + out];
                }
            }
        }
        return rows;
    };
}

}  // namespace convscope::kernels
