#include "engine/runtime/statistics.hpp"

#include "kernels/registry.hpp"

namespace convscope {

MapRegion region_of(const Plan& plan, TensorId tensor, int channels, int item) {
    const TensorDesc& info = plan.graph->tensors[tensor];
    const ValueOrder order = info.order();
    return {plan.offsets[tensor] + item * info.count() + order.first * order.step(), channels,
            info.layout().plane(), order.is_interleaved};
}

std::span<const ChannelStatistics> StatisticsReader::read(std::span<const MapRegion> regions) {
    std::size_t channels = 0;
    for (const MapRegion& region : regions) channels += region.channels;
    if (channels == 0) return {};

    const Device& device = execution_.device();
    const auto entry = recordings_.try_emplace({regions.begin(), regions.end()}).first;
    Recording& recording = entry->second;
    if (!recording.work) {
        const std::size_t bytes = channels * sizeof(ChannelStatistics);
        recording.on_host = device.allocate_pinned_bytes(bytes);
        recording.on_device =
            device.kind() == DeviceKind::Cuda ? device.allocate_bytes(bytes) : recording.on_host;
        recording.work =
            device.record([&device, &recording, entry, bytes, arena = execution_.data()] {
                auto* next = static_cast<ChannelStatistics*>(recording.on_device.get());
                for (const MapRegion& region : entry->first) {
                    kernels::channel_statistics(device.kind(), arena + region.offset,
                                                region.channels, region.plane, next,
                                                device.stream(), region.is_interleaved);
                    next += region.channels;
                }
                if (recording.on_device != recording.on_host)
                    device.enqueue_copy(recording.on_host.get(), recording.on_device.get(), bytes);
            });
    }
    recording.work();
    device.finish();
    return {static_cast<const ChannelStatistics*>(recording.on_host.get()), channels};
}

}  // namespace convscope
