#include "engine/render/task_pictures.hpp"

#include <algorithm>
#include <cmath>

#include "engine/base/principal_axes.hpp"
#include "engine/base/quantile.hpp"
#include "engine/base/text.hpp"
#include "engine/image/transform.hpp"
#include "engine/model/input.hpp"

namespace convscope {
namespace {

void tint(std::uint8_t* pixel, Rgb8 colour, float opacity) {
    for (int c = 0; c < 3; ++c)
        pixel[c] = std::lround(std::lerp(1.0F * pixel[c], 1.0F * colour[c], opacity));
}

/// The range of the finite values, without the share `spared` at each end. It is never empty.
std::pair<float, float> spread_of(std::span<const float> values, double spared) {
    std::vector<double> finite;
    std::ranges::copy_if(values, std::back_inserter(finite),
                         [](float value) { return std::isfinite(value); });
    if (finite.empty()) return {0, 1};
    const auto low = static_cast<float>(quantile(finite, spared));
    const auto high = static_cast<float>(quantile(finite, 1 - spared));
    return {low, high > low ? high : low + std::max(1.0F, std::abs(low))};
}

std::uint8_t level_of(float value, std::pair<float, float> range) {
    const float share = (value - range.first) / (range.second - range.first);
    return std::lround(share > 0 ? 255 * std::min(share, 1.0F) : 0);
}

/// One channel's line, in the rows from `top`. A column spans the values under it.
void draw_line(Image& image, std::span<const float> values, int top, int height) {
    const std::pair range = spread_of(values, 0);
    const auto last = static_cast<double>(values.size() - 1);
    const auto row_at = [&](double place) {
        const auto low = static_cast<std::size_t>(std::clamp(place, 0.0, last));
        const double value = std::lerp(values[low], values[std::min(low + 1, values.size() - 1)],
                                       std::max(place, 0.0) - static_cast<double>(low));
        return top + height - 4 - level_of(static_cast<float>(value), range) * (height - 8) / 255;
    };
    const double step = (last + 1) / image.width;
    for (int x = 0; x < image.width; ++x) {
        const double start = x * step - 0.5;
        int high = std::min(row_at(start), row_at(start + step));
        int low = std::max(row_at(start), row_at(start + step));
        for (auto i = static_cast<int>(std::ceil(start)); i < start + step; ++i) {
            high = std::min(high, row_at(i));
            low = std::max(low, row_at(i));
        }
        for (int y = high - 1; y <= low; ++y) std::fill_n(image.at(x, y), 3, 235);
    }
}

}  // namespace

Rgb8 class_colour(int index) {
    // Steps of the golden angle round the hues, at three lightnesses in turn.
    const double hue = 3.7 + 2.39996 * index;
    const double middle = std::array{165.0, 185.0, 150.0}[index % 3];
    Rgb8 colour{};
    for (int c = 0; c < 3; ++c)
        colour[c] = std::lround(std::clamp(middle + 105 * std::cos(hue - 2.0944 * c), 0.0, 255.0));
    return colour;
}

Image backdrop_of(const Model& model, const Tensor& input, int slice) {
    if (model.takes_images()) return with_channels(picture_of(input, model), 3);
    const MapLayout layout = model.input().layout();
    const auto values =
        std::span(input.values).subspan(std::size_t{1} * slice * layout.slice(), layout.slice());
    const std::pair range = spread_of(values, 0.001);
    Image grey = Image::black(layout.width, layout.height, 1);
    std::ranges::transform(values, grey.samples.begin(),
                           [&](float value) { return level_of(value, range); });
    return with_channels(std::move(grey), 3);
}

Image mask_over(const Image& picture, const Model& model, const Segmentation& mask,
                const MaskStyle& style) {
    const std::vector<std::string>& names = model.card.labels.names;
    const bool has_background =
        names.size() < 2 || ascii_lowercase(names[0]).find("background") != std::string::npos;
    const std::uint16_t* classes =
        &mask.classes[std::size_t{1} * style.slice * mask.layout.slice()];
    Image image = picture;
    for (int y = 0; y < image.height; ++y) {
        for (int x = 0; x < image.width; ++x) {
            const int i = y * image.width + x;
            const std::uint16_t index = classes[i];
            if (index == 0 && has_background && style.chosen != 0) continue;
            const bool is_edge = (x > 0 && classes[i - 1] != index) ||
                                 (y > 0 && classes[i - image.width] != index) ||
                                 (x + 1 < image.width && classes[i + 1] != index) ||
                                 (y + 1 < image.height && classes[i + image.width] != index);
            const float strength = style.chosen.value_or(index) == int{index} ? 1 : 0.25F;
            tint(image.at(x, y), class_colour(index),
                 strength * std::min(style.opacity * (is_edge ? 1.6F : 1), 1.0F));
        }
    }
    return image;
}

void outline_on(Image& picture, std::span<const Box> boxes, Rgb8 colour, int fineness) {
    // The union, with a clear margin as wide as the line.
    const int line = std::max(1, std::max(picture.width, picture.height) / fineness);
    const int width = picture.width + 2 * line;
    std::vector<bool> is_inside(std::size_t{1} * width * (picture.height + 2 * line));
    const auto pixel = [](float at, int size) {
        return static_cast<int>(std::lround(std::clamp(at, 0.0F, 1.0F * size)));
    };
    for (const Box& box : boxes) {
        for (int y = pixel(box.top, picture.height); y < pixel(box.bottom, picture.height); ++y) {
            for (int x = pixel(box.left, picture.width); x < pixel(box.right, picture.width); ++x)
                is_inside[(y + line) * width + x + line] = true;
        }
    }
    for (int y = 0; y < picture.height; ++y) {
        for (int x = 0; x < picture.width; ++x) {
            const int i = (y + line) * width + x + line;
            if (is_inside[i] && !(is_inside[i - line] && is_inside[i + line] &&
                                  is_inside[i - line * width] && is_inside[i + line * width]))
                tint(picture.at(x, y), colour, 1);
        }
    }
}

Image signal_picture(const Tensor& signal, const MapLayout& layout, std::span<const float> shades,
                     int shade_rows) {
    constexpr int kWidth = 1024;
    const int lines = std::min(layout.channels, 8);
    const int height = std::max(400 / lines, 72);
    const bool is_signed = std::ranges::any_of(shades, [](float value) { return value < 0; });
    const ColourScale scale = ColourScale::spanning(
        is_signed ? ColourMap::DivergingDark : ColourMap::Ember, largest_finite_magnitude(shades));
    const std::size_t length = shades.size() / shade_rows;
    Image image = Image::black(kWidth, lines * height, 3);
    for (int line = 0; line < lines; ++line) {
        for (std::size_t x = 0; x < kWidth; ++x) {
            const std::size_t first = x * length / kWidth;
            const auto under = shades.subspan(
                line % shade_rows * length + first,
                std::max((x + 1) * length / kWidth - first, std::min<std::size_t>(length, 1)));
            const float shade = under.empty() ? 0 : std::ranges::max(under, {}, [](float value) {
                return std::abs(value);
            });
            for (int y = line * height + 1; y < (line + 1) * height - 1; ++y)
                tint(image.at(static_cast<int>(x), y), scale.colour(shade), 0.8F);
        }
        draw_line(
            image,
            std::span(signal.values).subspan(std::size_t{1} * line * layout.width, layout.width),
            line * height, height);
    }
    return image;
}

Image component_colours(std::span<const float> maps, const MapLayout& layout) {
    if (!all_finite(maps)) return empty_picture(layout.width, layout.height);
    pca::Vectors patches(layout.slice(), pca::Vector(layout.channels));
    for (std::size_t i = 0; i < maps.size(); ++i)
        patches[i % patches.size()][i / patches.size()] = maps[i];
    pca::centre(patches);
    Image image = Image::black(layout.width, layout.height, 3);
    const pca::Vectors axes = pca::principal_axes(patches, 3);
    for (std::size_t c = 0; c < 3; ++c) {
        std::vector<float> along(patches.size());
        std::ranges::transform(patches, along.begin(), [&](const pca::Vector& patch) {
            return pca::dot_product(patch, axes[c]);
        });
        // A few tokens of a trained transformer are far longer than the rest.
        const std::pair range = spread_of(along, 0.02);
        for (std::size_t i = 0; i < along.size(); ++i)
            image.samples[3 * i + c] = level_of(along[i], range);
    }
    return image;
}

}  // namespace convscope
