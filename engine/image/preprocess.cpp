#include "engine/image/preprocess.hpp"

#include <algorithm>
#include <cmath>

#include "engine/image/digit.hpp"
#include "engine/image/transform.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope {
namespace {

/// The picture's channel that feeds the tensor's channel.
int sample_of(const Preprocessing& steps, int channel, int channels) {
    return steps.order == ChannelOrder::Bgr ? channels - 1 - channel : channel;
}

Region all_of(const Image& image) {
    return {0, 0, 1.0 * image.width, 1.0 * image.height};
}

/// The border is zero, which is the mean colour.
Tensor with_border(const Image& image, const Preprocessing& steps, const Shape& shape) {
    const double scale = std::min(1.0 * shape[3] / image.width, 1.0 * shape[2] / image.height);
    const auto scaled = [scale](int side) {
        return std::max(1, static_cast<int>(std::lround(side * scale)));
    };
    const int width = scaled(image.width);
    const int height = scaled(image.height);
    const Tensor inner = normalise(
        with_channels(resample(image, all_of(image), width, height), static_cast<int>(shape[1])),
        steps);
    Tensor whole{shape, Floats(element_count(shape), 0.0F)};
    for (int row = 0; row < shape[1] * height; ++row) {
        const std::int64_t y = row / height * shape[2] + row % height + (shape[2] - height) / 2;
        std::copy_n(&inner.values[row * width], width,
                    &whole.values[y * shape[3] + (shape[3] - width) / 2]);
    }
    return whole;
}

template <class Sample>
CONVSCOPE_VECTORISED void normalise_plane(const Sample* __restrict samples, int channels,
                                          std::size_t count, float mean, float deviation,
                                          float* __restrict values) {
    // With the stride spelled out, the loop vectorises.
    if (channels == 3) {
        for (std::size_t i = 0; i < count; ++i) values[i] = (samples[3 * i] - mean) / deviation;
    } else {
        for (std::size_t i = 0; i < count; ++i) values[i] = (samples[i] - mean) / deviation;
    }
}

template <class Sample>
Tensor normalise_samples(std::span<const Sample> samples, const Preprocessing& steps,
                         const Shape& shape) {
    Tensor tensor = Tensor::with_shape(shape);
    const auto channels = static_cast<int>(shape[1]);
    const std::size_t plane = samples.size() / channels;
    for (int channel = 0; channel < channels; ++channel) {
        normalise_plane(samples.data() + sample_of(steps, channel, channels), channels, plane,
                        steps.mean[channel], steps.deviation[channel],
                        tensor.values.data() + channel * plane);
    }
    return tensor;
}

CONVSCOPE_VECTORISED void to_samples(const float* __restrict values, int count, float deviation,
                                     float mean, std::uint8_t* __restrict samples) {
#pragma omp simd
    for (int i = 0; i < count; ++i) {
        const float sample = values[i] * deviation + (mean + 0.5F);
        const float floored = sample > 0 ? sample : 0;  // NaN becomes black.
        samples[i] = static_cast<std::uint8_t>(floored < 255 ? floored : 255);
    }
}

CONVSCOPE_VECTORISED void interleave(const std::uint8_t* __restrict planes, int plane,
                                     std::uint8_t* __restrict samples) {
    for (int i = 0; i < plane; ++i) {
        for (int channel = 0; channel < 3; ++channel)
            samples[3 * i + channel] = planes[channel * plane + i];
    }
}

}  // namespace

std::optional<Region> region_fed(const Image& image, Fit fit, int width, int height) {
    if (fit == Fit::Crop) return covering_region(image, width, height);
    return fit == Fit::Stretch ? std::optional(all_of(image)) : std::nullopt;
}

Tensor preprocess(const Image& image, const Preprocessing& steps, const Shape& shape) {
    if (steps.fit == Fit::Whole) return with_border(image, steps, shape);
    const auto width = static_cast<int>(shape[3]);
    const auto height = static_cast<int>(shape[2]);
    const std::optional<Region> region = region_fed(image, steps.fit, width, height);
    Image fitted =
        region ? resample(image, *region, width, height) : frame_digit(image, width, height);
    return normalise(with_channels(std::move(fitted), static_cast<int>(shape[1])), steps);
}

Tensor normalise(const Image& image, const Preprocessing& steps) {
    return normalise_samples<std::uint8_t>(image.samples, steps,
                                           {1, image.channels, image.height, image.width});
}

Tensor normalise(std::span<const float> samples, const Preprocessing& steps, const Shape& shape) {
    return normalise_samples(samples, steps, shape);
}

Image fed_picture(const Tensor& input, const Preprocessing& steps) {
    const auto height = static_cast<int>(input.shape.end()[-2]);
    const auto width = static_cast<int>(input.shape.back());
    Image image =
        Image::black(width, height, static_cast<int>(input.values.size() / width / height));
    const int channels = image.channels;
    const int plane = width * height;
    std::vector<std::uint8_t> planes(image.samples.size());
    for (int channel = 0; channel < channels; ++channel) {
        to_samples(input.values.data() + channel * plane, plane, steps.deviation[channel],
                   steps.mean[channel],
                   planes.data() + sample_of(steps, channel, channels) * plane);
    }
    if (channels == 3) interleave(planes.data(), plane, image.samples.data());
    if (channels == 1) image.samples = std::move(planes);
    return image;
}

}  // namespace convscope
