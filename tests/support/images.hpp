#pragma once

#include <algorithm>
#include <cstdlib>

#include "engine/image/image.hpp"

namespace convscope::test {

/// 256 if their sizes differ.
inline int largest_difference(const Image& a, const Image& b) {
    if (a.width != b.width || a.height != b.height || a.channels != b.channels) return 256;
    int largest = 0;
    for (std::size_t i = 0; i < a.samples.size(); ++i)
        largest = std::max(largest, std::abs(a.samples[i] - b.samples[i]));
    return largest;
}

}  // namespace convscope::test
