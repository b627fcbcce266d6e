#pragma once

#include <cstddef>

#include "engine/graph/graph.hpp"
#include "engine/image/preprocess.hpp"
#include "engine/image/taps.hpp"
#include "engine/runtime/device/device.hpp"
#include "kernels/common/picture.hpp"

namespace convscope {

/// The data for preprocessing a region of a decoded picture on a device. What the kernel reads is
/// packed in one block, so that it reaches a GPU in one copy. Must not outlive `image` or `steps`.
class PictureFeed {
public:
    PictureFeed(const Image& image, const Region& region, const Preprocessing& steps,
                const MapLayout& layout);

    const MapLayout& layout() const { return layout_; }
    std::size_t packed_bytes() const;
    void pack(std::byte* block) const;
    /// The pointers are the device's, and `block` holds a copy of what `pack` wrote.
    kernels::FeedPicture kernel(const std::byte* block, std::uint8_t* fitted, float* values) const;

private:
    int row_bytes() const { return across_.length() * image_.channels; }

    const Image& image_;
    const Preprocessing& steps_;
    MapLayout layout_;
    Taps across_;
    Taps down_;
};

/// Has a device resize and normalise pictures.
class PictureFeeder {
public:
    /// Writes the input's values, and returns the picture at its new size.
    Image feed(const Device& device, const PictureFeed& feed, float* values);

private:
    ScratchBuffer<std::byte, &Device::allocate_pinned_bytes> on_host_;
    ScratchBuffer<std::byte> on_device_;
};

}  // namespace convscope
