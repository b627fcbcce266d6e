#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/tensor.hpp"
#include "engine/image/framing.hpp"
#include "engine/image/sample_range.hpp"

namespace convscope {

enum class ChannelOrder : std::uint8_t { Rgb, Bgr };

/// value = (sample - mean) / deviation, for samples in 0..255, with a mean and a standard deviation
/// for each channel.
struct Preprocessing {
    Framing framing;
    std::vector<float> mean;
    std::vector<float> deviation;
    ChannelOrder order = ChannelOrder::Rgb;   ///< The order of the tensor, `mean` and `deviation`.
    std::optional<SampleRange> sample_range;  ///< For deep pictures with no stated range.

    bool operator==(const Preprocessing&) const = default;
};

/// `shape` is 1xCxHxW, with one channel or three.
Tensor preprocess(const Image& image, const Preprocessing& steps, const Shape& shape);

/// The region of the image that becomes the input, if each input value is just one weighted sum of
/// its bytes, so that a single kernel can do the preprocessing.
std::optional<Region> region_fed(const Image& image, const Framing& framing, PictureSize input);

/// Applies only (sample - mean) / deviation, to an image of the right size and channels.
Tensor normalise(const Image& image, const Preprocessing& steps);
/// Normalises interleaved samples that need not be whole numbers.
Tensor normalise(std::span<const float> samples, const Preprocessing& steps, const Shape& shape);

/// The reverse of `normalise`: the picture that the network sees.
Image fed_picture(const Tensor& input, const Preprocessing& steps);

}  // namespace convscope
