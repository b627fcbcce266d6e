#pragma once

#include "engine/explain/method.hpp"
#include "kernels/common/sampled_gradients.hpp"

namespace convscope {

/// A weighted sum of the target's gradients at inputs that are made from the call's.
struct GradientSum {
    std::vector<kernels::InputSample> samples;
    Floats baseline;      ///< Empty for zeros.
    float deviation = 0;  ///< Of the noise that each sample gets.
    /// The sum is multiplied by input - baseline, so that the map adds up to the target's change.
    bool is_attribution = false;
    std::string caption;
};

/// The samples are made and summed on the device, a batch in each slice.
std::unique_ptr<ExplainJob> sum_gradients(const ExplainCall& call, const GradientSum& sum);

}  // namespace convscope
