#include "engine/graph/classic_filters.hpp"

#include <algorithm>
#include <array>

namespace convscope {

bool can_hold(ClassicFilter filter, int height, int width) {
    return filter == ClassicFilter::Blur ? height * width > 1 : std::min(height, width) >= 3;
}

Floats classic_kernel(ClassicFilter filter, int height, int width) {
    using Square = std::array<float, 9>;
    constexpr Square kSobelX{-1, 0, 1, -2, 0, 2, -1, 0, 1};
    constexpr Square kSobelY{-1, -2, -1, 0, 0, 0, 1, 2, 1};
    constexpr Square kSharpen{0, -1, 0, -1, 5, -1, 0, -1, 0};
    const int taps = height * width;
    Floats kernel(taps, filter == ClassicFilter::Blur ? 1.0F / taps : 0.0F);
    if (filter == ClassicFilter::Blur) return kernel;
    const Square& edge = filter == ClassicFilter::VerticalEdge ? kSobelX : kSobelY;
    const Square& square = filter == ClassicFilter::Sharpen ? kSharpen : edge;
    for (int i = 0; i < 9; ++i)
        kernel[((height - 3) / 2 + i / 3) * width + (width - 3) / 2 + i % 3] = square[i];
    return kernel;
}

WeightEdits edits_for_kernel(const Filters& filters, int channel, std::span<const int> inputs,
                             const Floats& kernel) {
    WeightEdits edits;
    for (int i = filters.has_bias() ? WeightId::kBias : 0; i < filters.size(); ++i)
        edits[{filters.layer(), channel, i}] = 0;
    const int taps = filters.shape().plane();
    for (const int input : inputs) {
        for (int tap = 0; tap < taps; ++tap)
            edits[{filters.layer(), channel, input * taps + tap}] =
                kernel[tap] / static_cast<float>(inputs.size());
    }
    return edits;
}

}  // namespace convscope
