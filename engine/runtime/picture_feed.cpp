#include "engine/runtime/picture_feed.hpp"

#include <algorithm>
#include <cstring>

#include <omp.h>

// The block holds the horizontal taps, the vertical taps, and then the samples that they read.
namespace convscope {
namespace {

std::size_t bytes_of(const Taps& taps) {
    return taps.firsts.size() * sizeof(int) + taps.weights.size() * sizeof(float);
}

template <class Value>
std::byte* append(std::byte* place, const Value* values, std::size_t count) {
    std::memcpy(place, values, count * sizeof(Value));
    return place + count * sizeof(Value);
}

kernels::PictureAxis axis_at(const std::byte* place, const Taps& taps) {
    return {static_cast<int>(taps.firsts.size()), taps.each, reinterpret_cast<const int*>(place),
            reinterpret_cast<const float*>(place + taps.firsts.size() * sizeof(int))};
}

}  // namespace

PictureFeed::PictureFeed(const Image& image, const Region& region, const Preprocessing& steps,
                         const MapLayout& layout)
    : image_(image),
      steps_(steps),
      layout_(layout),
      across_(make_taps(steps.framing.interpolation, region.left, region.width, image.width,
                        layout.width)),
      down_(make_taps(steps.framing.interpolation, region.top, region.height, image.height,
                      layout.height)) {}

std::size_t PictureFeed::packed_bytes() const {
    return bytes_of(across_) + bytes_of(down_) + std::size_t{1} * row_bytes() * down_.length();
}

void PictureFeed::pack(std::byte* block) const {
    for (const Taps* taps : {&across_, &down_}) {
        block = append(block, taps->firsts.data(), taps->firsts.size());
        block = append(block, taps->weights.data(), taps->weights.size());
    }
    // More threads take longer to wake than they save.
    constexpr int kMostThreads = 4;
    constexpr std::size_t kWorthThreads = 1 << 20;
    const std::size_t row = row_bytes();
#pragma omp parallel for num_threads( \
        std::min(omp_get_max_threads(), kMostThreads)) if (row * down_.length() > kWorthThreads)
    for (int y = 0; y < down_.length(); ++y)
        append(block + y * row, image_.at(across_.begin(), down_.begin() + y), row);
}

kernels::FeedPicture PictureFeed::kernel(const std::byte* block, std::uint8_t* fitted,
                                         float* values) const {
    const std::byte* samples = block + bytes_of(across_) + bytes_of(down_);
    kernels::FeedPicture work{.source = reinterpret_cast<const std::uint8_t*>(samples),
                              .source_row = row_bytes(),
                              .source_channels = image_.channels,
                              .across = axis_at(block, across_),
                              .down = axis_at(block + bytes_of(across_), down_),
                              .channels = layout_.channels,
                              .is_reversed = steps_.order == ChannelOrder::Bgr,
                              .fitted = fitted,
                              .values = values};
    std::copy_n(steps_.mean.begin(), layout_.channels, work.mean);
    std::copy_n(steps_.deviation.begin(), layout_.channels, work.deviation);
    return work;
}

Image PictureFeeder::feed(const Device& device, const PictureFeed& feed, float* values) {
    // The host and device buffers each hold the resized picture, and then the packed block.
    const MapLayout& layout = feed.layout();
    const std::size_t samples = std::size_t{1} * layout.channels * layout.plane();
    const std::size_t start = kernels::divide_up(samples, sizeof(float)) * sizeof(float);
    std::byte* on_host = on_host_.room_for(device, start + feed.packed_bytes());
    std::byte* on_device = on_device_.room_for(device, start + feed.packed_bytes());
    feed.pack(on_host + start);
    device.enqueue_copy(on_device + start, on_host + start, feed.packed_bytes());
    device.run_each(
        feed.kernel(on_device + start, reinterpret_cast<std::uint8_t*>(on_device), values));
    device.enqueue_copy(on_host, on_device, samples);
    device.finish();
    const auto* fitted = reinterpret_cast<const std::uint8_t*>(on_host);
    return {layout.width, layout.height, layout.channels, {fitted, fitted + samples}};
}

}  // namespace convscope
