#include "engine/image/preprocess.hpp"

#include <algorithm>
#include <cmath>

#include "engine/image/digit.hpp"
#include "engine/image/transform.hpp"

namespace convscope {

Tensor preprocess(const Image& image, const Preprocessing& steps, const Shape& shape) {
    const auto height = static_cast<int>(shape[2]);
    const auto width = static_cast<int>(shape[3]);
    Image fitted =
        steps.fit == Fit::Digit ? frame_digit(image, width, height) : cover(image, width, height);
    return normalise(with_channels(std::move(fitted), static_cast<int>(shape[1])), steps);
}

Tensor normalise(const Image& image, const Preprocessing& steps) {
    Tensor tensor = Tensor::with_shape({1, image.channels, image.height, image.width});
    auto value = tensor.values.begin();
    for (int channel = 0; channel < image.channels; ++channel) {
        for (std::size_t i = channel; i < image.samples.size(); i += image.channels) {
            *value++ = (image.samples[i] - steps.mean[channel]) / steps.deviation[channel];
        }
    }
    return tensor;
}

Image fed_picture(const Tensor& input, const Preprocessing& steps) {
    Image image = Image::black(static_cast<int>(input.shape[3]), static_cast<int>(input.shape[2]),
                               static_cast<int>(input.shape[1]));
    auto value = input.values.begin();
    for (int channel = 0; channel < image.channels; ++channel) {
        for (std::size_t i = channel; i < image.samples.size(); i += image.channels) {
            const float sample = *value++ * steps.deviation[channel] + steps.mean[channel];
            image.samples[i] =
                std::isnan(sample) ? 0 : std::lround(std::clamp(sample, 0.0F, 255.0F));
        }
    }
    return image;
}

}  // namespace convscope
