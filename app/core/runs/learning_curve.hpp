#pragma once

#include <vector>

#include "engine/render/geometry.hpp"

namespace convscope::app {

/// Keeps a long run's curve short: now and then each pair of points becomes its mean.
inline void extend_curve(std::vector<Point>& curve, double x, double y) {
    constexpr std::size_t kMostPoints = 1024;
    if (!curve.empty() && curve.back().x == static_cast<float>(x)) curve.pop_back();
    if (curve.size() == kMostPoints) {
        for (std::size_t i = 0; i < kMostPoints / 2; ++i)
            curve[i] = (curve[2 * i] + curve[2 * i + 1]) * 0.5F;
        curve.resize(kMostPoints / 2);
    }
    curve.push_back({static_cast<float>(x), static_cast<float>(y)});
}

}  // namespace convscope::app
