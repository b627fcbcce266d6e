#pragma once

#include <algorithm>
#include <cmath>

#include "engine/base/tensor.hpp"

namespace convscope {

/// A map of [height, width] between its cells' centres. Beyond them it keeps the edge's value.
inline float bilinear_at(const Tensor& map, double y, double x) {
    const auto at = [&](double row, double column) -> double {
        const auto held = [&](double place, int axis) {
            return std::clamp<std::int64_t>(std::llround(place), 0, map.shape[axis] - 1);
        };
        return map.values[held(row, 0) * map.shape[1] + held(column, 1)];
    };
    const double top = std::floor(y);
    const double left = std::floor(x);
    return static_cast<float>(
        std::lerp(std::lerp(at(top, left), at(top, left + 1), x - left),
                  std::lerp(at(top + 1, left), at(top + 1, left + 1), x - left), y - top));
}

}  // namespace convscope
