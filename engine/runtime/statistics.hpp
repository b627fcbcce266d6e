#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/runtime/execution.hpp"
#include "kernels/common/statistics.hpp"

namespace convscope {

using kernels::ChannelStatistics;

/// A stack of feature maps within an arena.
struct MapRegion {
    std::int64_t offset = 0;
    int channels = 0;
    int plane = 0;
    bool is_interleaved = false;  ///< The channels lie side by side, as in tokens.

    auto operator<=>(const MapRegion&) const = default;
};

/// The first `channels` of a tensor. Tokens lie together only within one item.
MapRegion region_of(const Plan& plan, TensorId tensor, int channels, int item = 0);

/// Computes channel statistics on the device, so that the values need not be copied to the host.
class StatisticsReader {
public:
    explicit StatisticsReader(const ExecutionContext& execution) : execution_(execution) {}

    /// The channels of all the regions, in order; valid until the next call for the same regions.
    std::span<const ChannelStatistics> read(std::span<const MapRegion> regions);

private:
    /// The kernels for some regions and the copy of their results, as one launch.
    struct Recording {
        std::shared_ptr<void> on_host;
        std::shared_ptr<void> on_device;
        Device::Work work;
    };

    const ExecutionContext& execution_;
    std::map<std::vector<MapRegion>, Recording> recordings_;
};

}  // namespace convscope
