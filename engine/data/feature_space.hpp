// Where a set's inputs lie among each other, by one layer's features.
#pragma once

#include <array>

#include "engine/data/scores.hpp"
#include "kernels/common/variant.hpp"

namespace convscope {

struct FeatureMap {
    /// Each scored input along the first two principal components. NaN if it was not read, or if
    /// its features are not finite.
    std::vector<std::array<float, 2>> places;
    std::array<double, 2> explained{};  ///< Each component's share of the variance.
};

/// PCA. The components come from evenly spread inputs, as many as hold 8 million values, and each
/// points where its largest loading is positive. Returns early if it is interrupted.
FeatureMap principal_components(const Scores& scores, const kernels::Interrupt& interrupt = {});

/// The cosine similarity of each scored input's features with these. It is 0 where either is zero.
std::vector<float> similarities_to(const Scores& scores, std::span<const float> features);

}  // namespace convscope
