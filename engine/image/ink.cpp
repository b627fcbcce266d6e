#include "engine/image/ink.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace convscope {
namespace {

// Less contrast than this, of 255, is the grain of blank paper.
constexpr int kFaintestInk = 24;
// The levels of a stroke's soft edge, as a fraction of the contrast, and of its body, of 255.
constexpr double kEdgeLevel = 0.2;
constexpr int kBodyLevel = 100;
// A connected component smaller than this fraction of the largest one is dirt.
constexpr double kSmallestPart = 0.08;

/// A plain loop, because the compiler does not vectorise ranges::transform over two ranges.
void keep_lighter(std::uint8_t* lightest, const std::uint8_t* row, int width) {
    for (int x = 0; x < width; ++x) lightest[x] = std::max(lightest[x], row[x]);
}

Image inverted(Image image) {
    for (std::uint8_t& sample : image.samples) sample = 255 - sample;
    return image;
}

/// Estimates the paper without its strokes by morphological closing, which fills in dark features
/// narrower than the window. The picture is padded first, or a shadow along its edge would be
/// filled in too.
Image paper_under(const Image& dark_on_light) {
    const int width = dark_on_light.width;
    const int height = dark_on_light.height;
    const int radius = std::max(width, height) / 5 + 1;
    Image padded = Image::black(width + 2 * radius, height + 2 * radius, 1);
    for (int y = 0; y < height; ++y) {
        std::copy_n(dark_on_light.at(0, y), width, padded.at(radius, y + radius));
    }
    const Image closed = inverted(dilate(inverted(dilate(padded, radius)), radius));
    Image paper = dark_on_light;
    for (int y = 0; y < height; ++y) {
        std::copy_n(closed.at(radius, y + radius), width, paper.at(0, y));
    }
    return paper;
}

/// Whether the strokes are lighter than their background. They are the few pixels that differ most
/// from the median of the pixels around them, so they decide the sign of the skew.
bool is_light_on_dark(const Image& grey) {
    // The ground is taken from the border, where a tightly cropped digit covers least.
    std::vector<int> border;
    for (int x = 0; x < grey.width; ++x)
        border.insert(border.end(), {*grey.at(x, 0), *grey.at(x, grey.height - 1)});
    for (int y = 0; y < grey.height; ++y)
        border.insert(border.end(), {*grey.at(0, y), *grey.at(grey.width - 1, y)});
    const auto middle = border.begin() + std::ssize(border) / 2;
    std::ranges::nth_element(border, middle);
    const int ground = *middle;

    // Only local contrast counts, so a lighting gradient across the page has no effect.
    const auto evidence = [&](const Image& dark_on_light, int level) {
        const Image paper = paper_under(dark_on_light);
        double total = 0;
        for (std::size_t i = 0; i < paper.samples.size(); ++i) {
            const int depth = std::min<int>(paper.samples[i], level) - dark_on_light.samples[i];
            if (depth > 0) total += std::pow(depth, 4);
        }
        return total;
    };
    return evidence(inverted(grey), 255 - ground) > evidence(grey, ground);
}

/// Finds the pixels of each connected component of ink.
std::vector<std::vector<int>> find_blots(const Image& ink) {
    std::vector<std::vector<int>> blots;
    std::vector<std::uint8_t> unvisited = ink.samples;
    for (int start = 0; start < std::ssize(unvisited); ++start) {
        if (unvisited[start] == 0) continue;
        unvisited[start] = 0;
        std::vector<int>& blot = blots.emplace_back(1, start);
        for (std::size_t next = 0; next < blot.size(); ++next) {
            for (int neighbour = 0; neighbour < 9; ++neighbour) {
                const int x = blot[next] % ink.width + neighbour % 3 - 1;
                const int y = blot[next] / ink.width + neighbour / 3 - 1;
                if (x < 0 || x >= ink.width || y < 0 || y >= ink.height) continue;
                if (std::exchange(unvisited[ink.offset(x, y)], 0) != 0) {
                    blot.push_back(y * ink.width + x);
                }
            }
        }
    }
    return blots;
}

void remove_specks(Image& ink) {
    const auto blots = find_blots(ink);
    const auto body = [&](const std::vector<int>& blot) {
        return std::ranges::count_if(blot, [&](int i) { return ink.samples[i] >= kBodyLevel; });
    };
    std::ptrdiff_t largest = 0;
    for (const auto& blot : blots) largest = std::max(largest, body(blot));
    for (const auto& blot : blots) {
        if (static_cast<double>(body(blot)) >= kSmallestPart * static_cast<double>(largest))
            continue;
        for (const int i : blot) ink.samples[i] = 0;
    }
}

}  // namespace

Image dilate(const Image& grey, int radius) {
    // The filter is separable: each of two passes runs down the columns and transposes.
    const auto pass = [radius](const Image& in) {
        Image out = Image::black(in.height, in.width, 1);
        std::vector<std::uint8_t> lightest(in.width);
        for (int line = 0; line < in.height; ++line) {
            std::ranges::fill(lightest, 0);
            for (int y = std::max(line - radius, 0); y <= std::min(line + radius, in.height - 1);
                 ++y) {
                keep_lighter(lightest.data(), in.at(0, y), in.width);
            }
            for (int i = 0; i < in.width; ++i) *out.at(line, i) = lightest[i];
        }
        return out;
    };
    return pass(pass(grey));
}

Image extract_ink(const Image& grey) {
    const Image dark_on_light = is_light_on_dark(grey) ? inverted(grey) : grey;
    Image ink = paper_under(dark_on_light);
    std::ranges::transform(ink.samples, dark_on_light.samples, ink.samples.begin(), std::minus{});

    // Most pixels are paper, so a low quantile is how far its grain lies below its lightest spots.
    std::vector<std::uint8_t> sorted = ink.samples;
    const auto quantile = sorted.begin() + std::ssize(sorted) / 3;
    std::ranges::nth_element(sorted, quantile);
    const int grain = *quantile;
    const int contrast = std::ranges::max(ink.samples) - grain;
    if (contrast < std::max(kFaintestInk, 2 * grain))
        return Image::black(grey.width, grey.height, 1);

    for (std::uint8_t& sample : ink.samples) {
        const double level = 1.0 * (sample - grain) / contrast;
        sample = level < kEdgeLevel ? 0 : std::lround(255 * level);
    }
    remove_specks(ink);
    return ink;
}

}  // namespace convscope
