#include "engine/image/transform.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <type_traits>

#include "engine/image/framing.hpp"
#include "kernels/common/picture.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope {
namespace {

constexpr int kLanes = 4;
constexpr std::size_t kWorthThreads = 1 << 20;

CONVSCOPE_VECTORISED void sum_down(const Image& image, int left, const Taps& down, int y,
                                   std::span<float> row) {
    float* __restrict sums = row.data();
    std::ranges::fill(row, 0.0F);
    for (int tap = 0; tap < down.each; ++tap) {
        const std::uint8_t* __restrict samples = image.at(left, down.firsts[y] + tap);
        const float weight = down.weights[y * down.each + tap];
        if (weight == 0) continue;
        for (std::size_t i = 0; i < row.size(); ++i) sums[i] += weight * samples[i];
    }
}

/// A pixel's channels share one vector, so `row` and `sums` need kLanes values to spare at their
/// ends. `Count` is int, or a constant that unrolls the loop.
template <class Count>
void sum_across(const Taps& across, Count count, int channels, const float* row, float* sums) {
    using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;
    const float* weights = across.weights.data();
    for (const int first : across.firsts) {
        Lanes sum{};
        for (int tap = 0; tap < count; ++tap) {
            Lanes values;
            std::memcpy(&values, row + (first - across.begin() + tap) * channels, sizeof values);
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

/// Resamples horizontally and then vertically, as Pillow does. It clips and rounds after each pass,
/// which shows where a filter overshoots; deep samples are only clipped.
template <class Sample>
std::vector<Sample> resample_in_two_passes(const Image& image, const std::vector<Sample>& samples,
                                           const Taps& across, const Taps& down) {
    const auto stored = [](float sum) {
        return static_cast<Sample>(std::clamp(sum, 0.0F, 255.0F) +
                                   (std::is_integral_v<Sample> ? 0.5F : 0.0F));
    };
    const int channels = image.channels;
    const std::size_t row = across.firsts.size() * channels;
    std::vector<Sample> narrow(row * down.length());
#pragma omp parallel for if (samples.size() > kWorthThreads)
    for (int y = 0; y < down.length(); ++y) {
        for (std::size_t x = 0; x < across.firsts.size(); ++x) {
            const Sample* from = &samples[image.offset(across.firsts[x], down.begin() + y)];
            const float* weights = &across.weights[x * across.each];
            for (int channel = 0; channel < channels; ++channel) {
                float sum = 0;
                for (int tap = 0; tap < across.each; ++tap)
                    sum += weights[tap] * from[tap * channels + channel];
                narrow[y * row + x * channels + channel] = stored(sum);
            }
        }
    }
    std::vector<Sample> result(row * down.firsts.size());
    std::vector<float> sums(row);
    for (std::size_t y = 0; y < down.firsts.size(); ++y) {
        std::ranges::fill(sums, 0.0F);
        for (int tap = 0; tap < down.each; ++tap) {
            const Sample* from = &narrow[(down.firsts[y] - down.begin() + tap) * row];
            const float weight = down.weights[y * down.each + tap];
            for (std::size_t i = 0; i < row; ++i) sums[i] += weight * from[i];
        }
        std::ranges::transform(sums, result.begin() + y * row, stored);
    }
    return result;
}

}  // namespace

Image resample(const Image& image, const Region& region, int width, int height,
               Interpolation filter) {
    const Taps across = make_taps(filter, region.left, region.width, image.width, width);
    const Taps down = make_taps(filter, region.top, region.height, image.height, height);
    const int channels = image.channels;

    Image result = Image::black(width, height, channels);
    if (!image.deep_samples.empty()) {
        result.deep_samples = resample_in_two_passes(image, image.deep_samples, across, down);
        round_to_bytes(result.deep_samples.data(), width * height * channels, result.at(0, 0));
        return result;
    }
    if (overshoots(filter)) {
        result.samples = resample_in_two_passes(image, image.samples, across, down);
        return result;
    }

    // The vertical pass comes first, because it runs along whole rows and vectorises.
    const std::size_t length = std::size_t{1} * across.length() * channels;
    std::vector<float> row(length + kLanes);
    std::vector<float> sums(std::size_t{1} * width * channels + kLanes);
#pragma omp parallel for firstprivate(row, sums) if (image.samples.size() > kWorthThreads)
    for (int y = 0; y < height; ++y) {
        sum_down(image, across.begin(), down, y, {row.data(), length});
        if (across.each == 3) {
            sum_across(across, std::integral_constant<int, 3>{}, channels, row.data(), sums.data());
        } else {
            sum_across(across, across.each, channels, row.data(), sums.data());
        }
        round_to_bytes(sums.data(), width * channels, result.at(0, y));
    }
    return result;
}

Image cover(const Image& image, int width, int height) {
    return resample(image, place({image.width, image.height}, {}, {width, height}).source, width,
                    height);
}

Image with_channels(Image image, int channels) {
    if (image.channels == channels) return image;
    Image result = Image::black(image.width, image.height, channels);
    for (std::size_t i = 0; i < result.samples.size(); ++i) {
        if (channels == 3) {
            result.samples[i] = image.samples[i / 3];
        } else {
            const std::uint8_t* rgb = &image.samples[3 * i];
            result.samples[i] = kernels::luma(rgb[0], rgb[1], rgb[2]);
        }
    }
    const std::vector<float>& deep = image.deep_samples;
    result.deep_samples.resize(deep.empty() ? 0 : result.samples.size());
    for (std::size_t i = 0; i < result.deep_samples.size(); ++i) {
        result.deep_samples[i] = channels == 3 ? deep[i / 3]
                                               : 0.299F * deep[3 * i] + 0.587F * deep[3 * i + 1] +
                                                     0.114F * deep[3 * i + 2];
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
    result.deep_samples.resize(image.deep_samples.size());
    for (int y = 0; y < image.height; ++y) {
        for (int x = 0; x < image.width; ++x) {
            const std::size_t from = image.offset(mirrors_x ? image.width - 1 - x : x,
                                                  mirrors_y ? image.height - 1 - y : y);
            // NOLINTNEXTLINE(readability-suspicious-call-argument): the swap is the point.
            const std::size_t to = swaps_axes ? result.offset(y, x) : result.offset(x, y);
            std::copy_n(&image.samples[from], image.channels, &result.samples[to]);
            if (!image.deep_samples.empty())
                std::copy_n(&image.deep_samples[from], image.channels, &result.deep_samples[to]);
        }
    }
    return result;
}

}  // namespace convscope
