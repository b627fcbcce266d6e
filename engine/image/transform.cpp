#include "engine/image/transform.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "kernels/cpu/vector.hpp"

namespace convscope {
namespace {

constexpr int kLanes = 4;

/// The input positions that make one output position, and their weights, which sum to 1.
struct Taps {
    int first = 0;
    std::vector<float> weights;

    int end() const { return first + static_cast<int>(weights.size()); }
};

std::vector<Taps> triangle_taps(double start, double length, int input_size, int output_size) {
    const double scale = length / output_size;
    const double radius = std::max(scale, 1.0);
    std::vector<Taps> all(output_size);
    for (int out = 0; out < output_size; ++out) {
        const double centre = start + (out + 0.5) * scale;
        Taps& taps = all[out];
        taps.first = std::max(static_cast<int>(std::lround(centre - radius)), 0);
        const int end = std::min(static_cast<int>(std::lround(centre + radius)), input_size);
        taps.weights.reserve(std::max(end - taps.first, 0));
        float total = 0;
        for (int in = taps.first; in < end; ++in) {
            const double weight = std::max(0.0, 1 - std::abs(in + 0.5 - centre) / radius);
            total += taps.weights.emplace_back(static_cast<float>(weight));
        }
        for (float& weight : taps.weights) weight /= total;
    }
    return all;
}

CONVSCOPE_VECTORISED void sum_down(const Image& image, int left, const Taps& down,
                                   std::span<float> row) {
    float* __restrict sums = row.data();
    std::ranges::fill(row, 0.0F);
    for (int in = down.first; in < down.end(); ++in) {
        const std::uint8_t* __restrict samples = image.at(left, in);
        const float weight = down.weights[in - down.first];
        for (std::size_t i = 0; i < row.size(); ++i) sums[i] += weight * samples[i];
    }
}

/// The same number of taps for every output, padded with zeros: loops of varying length would
/// mostly be mispredicted.
struct EvenTaps {
    int each = 0;
    std::vector<int> firsts;  ///< From the first output's first tap.
    std::vector<float> weights;

    explicit EvenTaps(std::span<const Taps> all) {
        for (const Taps& taps : all) each = std::max(each, taps.end() - taps.first);
        weights.resize(all.size() * each);
        for (const Taps& taps : all) {
            std::ranges::copy(taps.weights, weights.begin() + std::ssize(firsts) * each);
            firsts.push_back(taps.first - all.front().first);
        }
    }
};

/// A pixel's channels share one vector, so `row` and `sums` need kLanes values to spare at their
/// ends. `Count` is int, or a constant that unrolls the loop.
template <class Count>
void sum_across(const EvenTaps& across, Count count, int channels, const float* row, float* sums) {
    using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;
    const float* weights = across.weights.data();
    for (const int first : across.firsts) {
        Lanes sum{};
        for (int tap = 0; tap < count; ++tap) {
            Lanes values;
            std::memcpy(&values, row + (first + tap) * channels, sizeof values);
            sum += *weights++ * values;
        }
        std::memcpy(sums, &sum, sizeof sum);
        sums += channels;
    }
}

CONVSCOPE_VECTORISED void round_to_bytes(const float* __restrict values, int count,
                                         std::uint8_t* __restrict bytes) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative.
    for (int i = 0; i < count; ++i) bytes[i] = static_cast<int>(values[i] + 0.5F);
}

}  // namespace

Image resample(const Image& image, const Region& region, int width, int height) {
    const auto across = triangle_taps(region.left, region.width, image.width, width);
    const auto down = triangle_taps(region.top, region.height, image.height, height);
    const int channels = image.channels;
    const int left = across.front().first;
    Image result = Image::black(width, height, channels);

    // Down first: that pass runs along whole rows, and vectorises.
    const std::size_t length = std::size_t{1} * (across.back().end() - left) * channels;
    const EvenTaps even(across);
    std::vector<float> row(length + even.each * channels + kLanes);
    std::vector<float> sums(std::size_t{1} * width * channels + kLanes);
    constexpr std::size_t kWorthThreads = 1 << 20;
#pragma omp parallel for firstprivate(row, sums) if (image.samples.size() > kWorthThreads)
    for (int y = 0; y < height; ++y) {
        sum_down(image, left, down[y], {row.data(), length});
        if (even.each == 3) {
            sum_across(even, std::integral_constant<int, 3>{}, channels, row.data(), sums.data());
        } else {
            sum_across(even, even.each, channels, row.data(), sums.data());
        }
        round_to_bytes(sums.data(), width * channels, result.at(0, y));
    }
    return result;
}

Image cover(const Image& image, int width, int height) {
    const double scaled_width =
        std::max<double>(width, std::floor(1.0 * image.width * height / image.height));
    const double scaled_height =
        std::max<double>(height, std::floor(1.0 * image.height * width / image.width));
    const double step_x = image.width / scaled_width;
    const double step_y = image.height / scaled_height;
    // nearbyint rounds halves to even, as Python does.
    return resample(
        image,
        {std::nearbyint((scaled_width - width) / 2) * step_x,
         std::nearbyint((scaled_height - height) / 2) * step_y, width * step_x, height * step_y},
        width, height);
}

Image with_channels(Image image, int channels) {
    if (image.channels == channels) return image;
    Image result = Image::black(image.width, image.height, channels);
    for (std::size_t i = 0; i < result.samples.size(); ++i) {
        if (channels == 3) {
            result.samples[i] = image.samples[i / 3];
        } else {
            const std::uint8_t* rgb = &image.samples[3 * i];
            result.samples[i] = (299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000;
        }
    }
    return result;
}

Image upright(Image image, int orientation) {
    if (orientation < 2 || orientation > 8) return image;
    const bool swaps_axes = orientation >= 5;
    const bool mirrors_x = orientation == 2 || orientation == 3 || orientation >= 7;
    const bool mirrors_y =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    Image result = swaps_axes ? Image::black(image.height, image.width, image.channels)
                              : Image::black(image.width, image.height, image.channels);
    for (int y = 0; y < image.height; ++y) {
        for (int x = 0; x < image.width; ++x) {
            const std::uint8_t* from =
                image.at(mirrors_x ? image.width - 1 - x : x, mirrors_y ? image.height - 1 - y : y);
            // NOLINTNEXTLINE(readability-suspicious-call-argument): the swap is the point.
            std::copy_n(from, image.channels, swaps_axes ? result.at(y, x) : result.at(x, y));
        }
    }
    return result;
}

}  // namespace convscope
