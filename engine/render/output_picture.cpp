#include "engine/render/output_picture.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/text.hpp"
#include "engine/image/transform.hpp"
#include "kernels/common/statistics.hpp"

namespace convscope {
namespace {

/// The range 0..1, -1..1 or 0..255 if the values roughly fill one; otherwise their own range.
std::pair<float, float> range_of(const Floats& values) {
    kernels::ChannelStatistics all{};
    kernels::cpu::channel_statistics(values.data(), 1, static_cast<int>(values.size()), &all);
    for (const auto& [low, high] : {std::pair(0.0F, 1.0F), {-1.0F, 1.0F}, {0.0F, 255.0F}}) {
        const float slack = (high - low) / 4;
        if (all.min > low - slack && all.max < high + slack && all.max - all.min > slack)
            return {low, high};
    }
    return {all.min, all.max > all.min ? all.max : all.min + 1};
}

Picture as_image(const Floats& values, const MapLayout& layout, ChannelOrder order) {
    const auto [low, high] = range_of(values);
    const float scale = 255 / (high - low);
    const Preprocessing steps{
        {}, std::vector(layout.channels, -low * scale), std::vector(layout.channels, scale), order};
    return {fmt::format("Black is {}, white is {}", format_value(low), format_value(high)),
            with_channels(fed_picture({layout.as_picture(), values}, steps), 3)};
}

Picture as_regions(const Floats& values, const MapLayout& layout) {
    const int plane = layout.plane();
    std::vector<int> winners(plane);
    for (int i = plane; i < std::ssize(values); ++i) {
        int& winner = winners[i % plane];
        if (values[i] > values[winner * plane + i % plane]) winner = i / plane;
    }
    std::vector<int> wins(layout.channels);
    for (const int winner : winners) ++wins[winner];
    std::vector<int> ranked(layout.channels);
    std::iota(ranked.begin(), ranked.end(), 0);
    std::ranges::stable_sort(ranked, std::greater{}, [&](int channel) { return wins[channel]; });
    std::vector<Rgb8> colours(layout.channels, kOtherClasses);
    for (std::size_t i = 0; i < std::min(ranked.size(), kClassColours.size()); ++i) {
        colours[ranked[i]] = kClassColours[i];
    }
    Image image = Image::black(layout.width, layout.height, 3);
    for (int i = 0; i < plane; ++i)
        std::ranges::copy(colours[winners[i]], &image.samples[std::size_t{3} * i]);
    return {"Coloured by the largest channel", image};
}

}  // namespace

Picture output_picture(const Floats& values, const MapLayout& layout, ChannelOrder order) {
    const bool is_image = layout.channels == 1 || layout.channels == 3;
    return is_image ? as_image(values, layout, order) : as_regions(values, layout);
}

}  // namespace convscope
