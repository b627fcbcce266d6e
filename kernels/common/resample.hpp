// What the CPU and CUDA kernels for resampling share.
#pragma once

#include <algorithm>
#include <memory>

#include "kernels/common/scalar.hpp"
#include "kernels/common/variant.hpp"

namespace convscope::kernels {

CONVSCOPE_SCALAR float weighted_sum(const Tap* tap, const Tap* end, const float* input, int step,
                                    float fill) {
    float sum = tap == end ? fill : 0.0F;
    for (; tap != end; ++tap) sum += tap->weight * input[tap->source * step];
    return sum;
}

/// The transposed resampling, which is its backward pass.
inline ResampleProblem transposed(const ResampleProblem& resample) {
    auto maps = std::make_shared<std::vector<AxisMap>>();
    for (const AxisMap& map : *resample.maps) maps->insert(maps->begin(), transposed(map));
    return {resample.batch, maps};
}

/// The workspace holds two ping-pong buffers for the results between passes.
inline std::int64_t workspace_for(const ResampleProblem& resample) {
    std::int64_t largest = 0;
    for (std::size_t pass = 1; pass < resample.maps->size(); ++pass) {
        largest = std::max<std::int64_t>(largest, (*resample.maps)[pass].input.count());
    }
    return 2 * largest * resample.batch;
}

/// Calls `run(pass, input, output)` for each map.
template <class Run>
void for_each_pass(const ResampleProblem& resample, const Buffers& buffers, Run run) {
    const auto passes = static_cast<int>(resample.maps->size());
    const float* input = buffers.input;
    for (int pass = 0; pass < passes; ++pass) {
        float* output = pass == passes - 1
                            ? buffers.output
                            : buffers.workspace + pass % 2 * workspace_for(resample) / 2;
        run(pass, input, output);
        input = output;
    }
}

}  // namespace convscope::kernels
