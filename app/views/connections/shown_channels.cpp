#include "app/views/connections/shown_channels.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace convscope::app {

std::vector<int> liveliest_channels(const Scene& scene, TensorId tensor, int count) {
    const MapLayout layout = scene.layout(tensor);
    std::vector<int> channels(layout.channels);
    std::iota(channels.begin(), channels.end(), 0);
    if (count >= layout.channels) return channels;
    const auto statistics = scene.snapshot->statistics(tensor);
    const auto liveliness = [&](int channel) {
        const ChannelStatistics& each = statistics[channel];
        return std::tuple(each.non_finite > 0, layout.is_vector() ? each.max : each.deviation,
                          -channel);
    };
    std::ranges::partial_sort(channels, channels.begin() + count, std::greater{}, liveliness);
    channels.resize(count);
    return channels;
}

void bring_into_sight(std::vector<int>& shown, std::span<const int> wanted) {
    wanted = wanted.first(std::min(wanted.size(), shown.size()));
    const auto is_spare = [wanted](int channel) {
        return std::ranges::count(wanted, channel) == 0;
    };
    for (const int channel : wanted) {
        if (std::ranges::count(shown, channel) == 0)
            *std::ranges::find_if(std::views::reverse(shown), is_spare) = channel;
    }
}

}  // namespace convscope::app
