#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace convscope {

/// The value below which `share` of the values lie.
inline double quantile(std::vector<double> values, double share) {
    const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

}  // namespace convscope
