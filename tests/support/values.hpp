#pragma once

#include <cmath>
#include <limits>
#include <random>
#include <span>

#include <gtest/gtest.h>

#include "engine/base/tensor.hpp"

namespace convscope::test {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

inline Floats random_floats(std::int64_t count, unsigned seed, float spread = 1) {
    std::mt19937 generator(seed);
    std::normal_distribution<float> normal(0, spread);
    Floats values(count);
    for (float& value : values) value = normal(generator);
    return values;
}

/// Within `relative` of the largest expected magnitude, with NaN in exactly the same places.
inline testing::AssertionResult close_to(std::span<const float> actual,
                                         std::span<const float> expected, float relative = 1e-5F) {
    if (actual.size() != expected.size()) {
        return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
    }
    float largest = 0;
    for (const float value : expected) {
        if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    }
    for (std::size_t i = 0; i < actual.size(); ++i) {
        if (actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i])))
            continue;
        if (std::abs(actual[i] - expected[i]) <= relative * largest) continue;
        return testing::AssertionFailure()
               << "value " << i << " is " << actual[i] << ", not " << expected[i];
    }
    return testing::AssertionSuccess();
}

}  // namespace convscope::test
