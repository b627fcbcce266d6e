#include "kernels/common/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

constexpr float kLargest = std::numeric_limits<float>::max();

CONVSCOPE_VECTORISED ChannelStatistics summarise(const float* values, int count) {
    float low = kLargest;
    float high = -kLargest;
    double sum = 0;
    int zeros = 0;
    int finite = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : sum, zeros, finite)
    for (int i = 0; i < count; ++i) {
        const float value = values[i];
        const bool counts = std::abs(value) <= kLargest;
        low = counts && value < low ? value : low;
        high = counts && value > high ? value : high;
        sum += counts ? value : 0.0F;
        zeros += value == 0.0F ? 1 : 0;
        finite += counts ? 1 : 0;
    }
    if (finite == 0) return {0, 0, 0, 0, 0, count, 0};

    const auto mean = static_cast<float>(sum / finite);
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int i = 0; i < count; ++i) {
        const double offset = std::abs(values[i]) <= kLargest ? values[i] - mean : 0.0F;
        squares += offset * offset;
    }
    return {low,
            high,
            mean,
            static_cast<float>(std::sqrt(squares / finite)),
            zeros,
            count - finite,
            static_cast<int>(std::find(values, values + count, high) - values)};
}

}  // namespace

void channel_statistics(const float* values, int channels, int plane, ChannelStatistics* out,
                        bool is_interleaved) {
#pragma omp parallel for if (channels > 1 && channels * plane > kWorthThreads)
    for (int channel = 0; channel < channels; ++channel) {
        std::vector<float> own(is_interleaved ? plane : 0);
        for (int i = 0; i < std::ssize(own); ++i) own[i] = values[i * channels + channel];
        out[channel] = summarise(is_interleaved ? own.data() : values + channel * plane, plane);
    }
}

}  // namespace convscope::kernels::cpu
