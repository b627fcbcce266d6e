#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/tensor.hpp"
#include "engine/image/transform.hpp"

namespace convscope {

enum class Fit : std::uint8_t {
    Crop,   ///< Scale the short side to fit, and keep the centre.
    Digit,  ///< Find the ink, and box and centre it as MNIST's makers did.
    Stretch,
    Whole,  ///< Scale the long side to fit, and fill the rest with the mean colour.
};

enum class ChannelOrder : std::uint8_t { Rgb, Bgr };

/// value = (sample - mean) / deviation, for samples in 0..255, with one of each for every channel.
struct Preprocessing {
    Fit fit = Fit::Crop;
    std::vector<float> mean;
    std::vector<float> deviation;
    ChannelOrder order = ChannelOrder::Rgb;  ///< Of the tensor's channels, and so of the two above.

    bool operator==(const Preprocessing&) const = default;
};

/// `shape` is 1xCxHxW, with one channel or three.
Tensor preprocess(const Image& image, const Preprocessing& steps, const Shape& shape);

/// The part of the image that becomes the input, if `fit` does no more than resize one.
std::optional<Region> region_fed(const Image& image, Fit fit, int width, int height);

/// The last step alone, for an image that already has the right size and channels.
Tensor normalise(const Image& image, const Preprocessing& steps);
/// The same for interleaved samples that need not be whole numbers.
Tensor normalise(std::span<const float> samples, const Preprocessing& steps, const Shape& shape);

/// The reverse of `normalise`: the picture that the network sees.
Image fed_picture(const Tensor& input, const Preprocessing& steps);

}  // namespace convscope
