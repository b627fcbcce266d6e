#include "engine/render/pictures.hpp"

#include <algorithm>
#include <cmath>

#include "engine/base/quantile.hpp"
#include "engine/image/bilinear.hpp"
#include "engine/image/transform.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope {
namespace {

/// The 99.9th percentile of the non-zero magnitudes.
float saturation_of(const Floats& values) {
    std::vector<double> sizes;
    for (const float value : values) {
        if (std::isfinite(value) && value != 0) sizes.push_back(std::abs(value));
    }
    return sizes.empty() ? 1 : static_cast<float>(quantile(std::move(sizes), 0.999));
}

}  // namespace

bool is_all_zero(const Floats& values) {
    return std::ranges::count(values, 0.0F) == std::ssize(values);
}

Image empty_picture(int width, int height) {
    const int check = std::max(1, std::max(width, height) / 14);
    Image image = Image::black(width, height, 3);
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x)
            std::fill_n(image.at(x, y), 3, (x / check + y / check) % 2 == 0 ? 104 : 120);
    }
    return image;
}

Image coloured(std::span<const float> values, int width, const ColourScale& scale) {
    const auto count = static_cast<int>(values.size());
    Image image = Image::black(width, kernels::divide_up(count, width), 3);
    for (int i = 0; i < image.width * image.height; ++i) {
        std::ranges::copy(scale.colour(i < count ? values[i] : 0),
                          &image.samples[std::size_t{3} * i]);
    }
    return image;
}

Image signed_picture(const Tensor& map, ChannelOrder order) {
    const auto height = static_cast<int>(map.shape[2]);
    const auto width = static_cast<int>(map.shape[3]);
    if (is_all_zero(map.values)) return empty_picture(width, height);
    const ColourScale scale = signed_scale(map);
    if (map.shape[1] == 1) return coloured(map.values, width, scale);
    return fed_picture(map, {{}, {128, 128, 128}, std::vector(3, 127 / scale.high), order});
}

ColourScale signed_scale(const Tensor& map) {
    const float limit = saturation_of(map.values);
    return {map.shape[1] == 1 ? ColourMap::DivergingDark : ColourMap::Grey, -limit, limit};
}

Image heat_over(const Image& picture, const Tensor& map, const Field& field,
                std::optional<float> peak) {
    if (is_all_zero(map.values)) return empty_picture(picture.width, picture.height);
    const ColourScale scale = ColourScale::spanning(
        ColourMap::Ember, peak.value_or(largest_finite_magnitude(map.values)));
    const double down = static_cast<double>(map.shape[0]) / field.height();
    const double across = static_cast<double>(map.shape[1]) / field.width();
    Image image = with_channels(picture, 3);
    for (int y = 0; y < image.height; ++y) {
        for (int x = 0; x < image.width; ++x) {
            const bool is_seen =
                y >= field.top && y <= field.bottom && x >= field.left && x <= field.right;
            const float value = is_seen ? bilinear_at(map, (y - field.top + 0.5) * down - 0.5,
                                                      (x - field.left + 0.5) * across - 0.5)
                                        : 0;
            const float opacity =
                std::isfinite(value) ? std::min(1.4F * value / scale.high, 0.8F) : 1;
            const Rgb8 heat = scale.colour(value);
            for (int c = 0; c < 3; ++c)
                image.at(x, y)[c] =
                    std::lround(std::lerp(image.at(x, y)[c] * 0.55F, heat[c] * 1.0F, opacity));
        }
    }
    return image;
}

Image cropped(const Image& image, const Field& field, std::uint8_t outside) {
    Image part = Image::black(field.width(), field.height(), image.channels);
    std::ranges::fill(part.samples, outside);
    for (int y = std::max(field.top, 0); y <= std::min(field.bottom, image.height - 1); ++y) {
        for (int x = std::max(field.left, 0); x <= std::min(field.right, image.width - 1); ++x) {
            std::copy_n(image.at(x, y), image.channels, part.at(x - field.left, y - field.top));
        }
    }
    return part;
}

Image tiled(std::span<const Image> images, int columns, int rows, int gap) {
    const int width = std::ranges::max_element(images, {}, &Image::width)->width + gap;
    const int height = std::ranges::max_element(images, {}, &Image::height)->height + gap;
    Image sheet = Image::black(columns * width - gap, rows * height - gap, 3);
    std::ranges::fill(sheet.samples, 24);
    for (int i = 0; i < std::ssize(images); ++i) {
        for (int y = 0; y < images[i].height; ++y) {
            std::copy_n(images[i].at(0, y), images[i].width * 3,
                        sheet.at(i % columns * width, i / columns * height + y));
        }
    }
    return sheet;
}

Image enlarged(const Image& image, int height) {
    const int factor = kernels::divide_up(height, image.height);
    Image large = Image::black(image.width * factor, image.height * factor, image.channels);
    for (int y = 0; y < large.height; ++y) {
        for (int x = 0; x < large.width; ++x)
            std::copy_n(image.at(x / factor, y / factor), image.channels, large.at(x, y));
    }
    return large;
}

MapLayout square_layout(int units) {
    const int columns = std::max(1, static_cast<int>(std::ceil(std::sqrt(units))));
    return {1, std::max(1, kernels::divide_up(units, columns)), columns};
}

}  // namespace convscope
