#include "engine/image/digit.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/image/ink.hpp"
#include "engine/image/transform.hpp"

namespace convscope {
namespace {

constexpr int kWorkingSide = 512;
constexpr double kBoxShare = 20.0 / 28.0;
// MNIST's strokes are seldom thinner than two of the box's 20 pixels.
constexpr double kThinnestStroke = 0.1;

struct InkBounds {
    int left;
    int top;
    int width;
    int height;
};

Image scaled(const Image& image, double factor) {
    const auto side = [=](int size) { return std::max<int>(1, std::lround(size * factor)); };
    return resample(image, {0, 0, 1.0 * image.width, 1.0 * image.height}, side(image.width),
                    side(image.height));
}

std::optional<InkBounds> box_around(const Image& ink) {
    int left = ink.width;
    int top = ink.height;
    int right = -1;
    int bottom = -1;
    for (int y = 0; y < ink.height; ++y) {
        for (int x = 0; x < ink.width; ++x) {
            if (*ink.at(x, y) == 0) continue;
            left = std::min(left, x);
            top = std::min(top, y);
            right = std::max(right, x);
            bottom = std::max(bottom, y);
        }
    }
    if (right < 0) return std::nullopt;
    return InkBounds{left, top, right - left + 1, bottom - top + 1};
}

/// Crops the image to `box`, padding with black.
Image cut(const Image& ink, const InkBounds& box) {
    Image part = Image::black(box.width, box.height, 1);
    for (int y = std::max(box.top, 0); y < std::min(box.top + box.height, ink.height); ++y) {
        for (int x = std::max(box.left, 0); x < std::min(box.left + box.width, ink.width); ++x) {
            *part.at(x - box.left, y - box.top) = *ink.at(x, y);
        }
    }
    return part;
}

/// A long stroke's area is its width times half its outline.
double stroke_width(const Image& ink) {
    const Image framed = cut(ink, {-1, -1, ink.width + 2, ink.height + 2});
    double area = 0;
    double outline = 0;
    for (int y = 1; y < framed.height; ++y) {
        for (int x = 1; x < framed.width; ++x) {
            const int here = *framed.at(x, y);
            area += here;
            outline += std::hypot(here - *framed.at(x - 1, y), here - *framed.at(x, y - 1));
        }
    }
    return 2 * area / outline;
}

Image thickened(const Image& digit) {
    const double missing =
        kThinnestStroke * std::max(digit.width, digit.height) - stroke_width(digit);
    const int radius = std::max<int>(0, std::lround(missing / 2));
    return dilate(
        cut(digit, {-radius, -radius, digit.width + 2 * radius, digit.height + 2 * radius}),
        radius);
}

Image centred_by_mass(const Image& digit, int width, int height) {
    double mass = 0;
    double moment_x = 0;
    double moment_y = 0;
    for (int y = 0; y < digit.height; ++y) {
        for (int x = 0; x < digit.width; ++x) {
            mass += *digit.at(x, y);
            moment_x += *digit.at(x, y) * x;
            moment_y += *digit.at(x, y) * y;
        }
    }
    // MNIST's centres of mass lie on pixel 14 of 0..27, half a pixel past the true middle.
    const auto start = [=](double moment, int size) {
        return static_cast<int>(std::lround(moment / std::max(mass, 1.0))) - (size + 1) / 2;
    };
    return cut(digit, {start(moment_x, width), start(moment_y, height), width, height});
}

}  // namespace

Image frame_digit(const Image& picture, int width, int height) {
    const double shrink =
        std::min(1.0, 1.0 * kWorkingSide / std::max(picture.width, picture.height));
    const Image ink = extract_ink(with_channels(scaled(picture, shrink), 1));
    const std::optional<InkBounds> box = box_around(ink);
    if (!box) return Image::black(width, height, 1);

    const Image whole = thickened(cut(ink, *box));
    Image digit =
        scaled(whole, kBoxShare * std::min(1.0 * width / whole.width, 1.0 * height / whole.height));
    const int lightest = std::max<int>(std::ranges::max(digit.samples), 1);
    for (std::uint8_t& sample : digit.samples) sample = sample * 255 / lightest;
    return centred_by_mass(digit, width, height);
}

}  // namespace convscope
