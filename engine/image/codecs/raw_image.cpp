#include "engine/image/codecs/raw_image.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/memory.hpp"

namespace convscope {
namespace {

bool has_alpha(const RawImage& raw) {
    return raw.channels % 2 == 0;
}

int colours_of(const RawImage& raw) {
    return raw.channels - (has_alpha(raw) ? 1 : 0);
}

/// The least and the largest finite sample, apart from alpha.
template <class Sample>
SampleRange extremes(const std::vector<Sample>& samples, const RawImage& raw) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    SampleRange found{kInfinity, -kInfinity};
    for (std::size_t pixel = 0; pixel < samples.size(); pixel += raw.channels) {
        for (int channel = 0; channel < raw.channels; ++channel) {
            const double sample = samples[pixel + channel];
            if (std::isnan(sample)) throw InputError("some of the picture's samples are NaN");
            if (channel < colours_of(raw) && std::isfinite(sample))
                found = {std::min(found.low, sample), std::max(found.high, sample)};
        }
    }
    if (found.low > found.high) throw InputError("all of the picture's samples are infinite");
    return found;
}

SampleRange settle_range(const RawImage& raw, SampleRange found,
                         const std::optional<SampleRange>& given, const Path& file) {
    const auto holds = [&](SampleRange range) {
        return range.low < range.high && range.low <= found.low && found.high <= range.high;
    };
    if (raw.stated_range && holds(*raw.stated_range)) return *raw.stated_range;
    if (given) return *given == SampleRange::each() ? found : *given;
    // Sensors of 10 or 12 bits fill only the bottom of a 16-bit file, which would look black.
    const bool is_float = raw.full_scale == 1;
    const bool fills_its_type = found.high > raw.full_scale / 16 && !raw.is_signed_integer;
    const SampleRange whole{0, raw.full_scale};
    if (holds(whole) && (is_float || fills_its_type || found.high == 0)) return whole;
    throw UnstatedRange(
        file,
        fmt::format("its samples run from {:.7g} to {:.7g}, and it does not say which values are "
                    "black and white; give --sample-range LOW,HIGH, or --sample-range each for "
                    "each picture's own",
                    found.low, found.high),
        found);
}

/// `Level` is a byte, or a float in 0..255.
template <class Level>
Level as_level(double value) {
    value = std::clamp(value, 0.0, 255.0);
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative.
    return static_cast<Level>(std::is_integral_v<Level> ? value + 0.5 : value);
}

/// Scales the samples so that black is 0 and white is 255, without applying alpha.
template <class Level, class Sample>
std::vector<Level> levels_of(const std::vector<Sample>& samples, const RawImage& raw,
                             SampleRange range) {
    require_memory(samples.size() * (sizeof(Level) + 1));
    const double scale = range.high == range.low ? 0 : 255 / (range.high - range.low);
    const int colours = colours_of(raw);
    std::vector<Level> levels(samples.size());
    for (std::size_t pixel = 0; pixel < samples.size(); pixel += raw.channels) {
        const double alpha = has_alpha(raw) ? samples[pixel + colours] / raw.full_scale : 1;
        const double gain = raw.is_premultiplied && alpha > 0 && alpha < 1 ? 1 / alpha : 1;
        for (std::size_t i = pixel; i < pixel + colours; ++i) {
            const double level = scale == 0 ? 0 : (gain * samples[i] - range.low) * scale;
            levels[i] = as_level<Level>(raw.is_white_at_zero ? 255 - level : level);
        }
        if (has_alpha(raw)) levels[pixel + colours] = as_level<Level>(255 * alpha);
    }
    return levels;
}

/// Chooses the background for transparent pixels: white, or black if the drawing is mostly light
/// and has at most one dark pixel to 20 transparent ones. Returns nothing if alpha is zero
/// throughout, as some programs leave it.
template <class Level>
std::optional<int> ground_for(const std::vector<Level>& levels, int colours) {
    constexpr int kLight = 200;
    constexpr int kClearForEachDark = 20;
    double light = 0;
    double dark = 0;
    double clear = 0;
    for (auto pixel = levels.begin(); pixel != levels.end(); pixel += colours + 1) {
        (*std::min_element(pixel, pixel + colours) >= kLight ? light : dark) += pixel[colours];
        clear += 255 - pixel[colours];
    }
    if (light + dark == 0) return std::nullopt;
    return dark < light && kClearForEachDark * dark <= clear ? 0 : 255;
}

template <class Level>
void fill_transparency(std::vector<Level>& levels, int colours) {
    const std::optional<int> ground = ground_for(levels, colours);
    std::size_t kept = 0;
    for (std::size_t pixel = 0; pixel < levels.size(); pixel += colours + 1) {
        const double alpha = ground ? levels[pixel + colours] / 255.0 : 1;
        for (std::size_t i = pixel; i < pixel + colours; ++i)
            levels[kept++] = as_level<Level>(alpha * levels[i] + (1 - alpha) * ground.value_or(0));
    }
    levels.resize(kept);
}

}  // namespace

Image to_image(RawImage raw, const std::optional<SampleRange>& given, const Path& file) {
    Image image{raw.width, raw.height, colours_of(raw)};
    if (auto* bytes = std::get_if<std::vector<std::uint8_t>>(&raw.samples)) {
        image.samples = raw.is_white_at_zero || raw.is_premultiplied
                            ? levels_of<std::uint8_t>(*bytes, raw, {0, 255})
                            : std::move(*bytes);
        if (has_alpha(raw)) fill_transparency(image.samples, image.channels);
        return image;
    }
    image.deep_samples = std::visit(
        [&](const auto& samples) {
            return levels_of<float>(samples, raw,
                                    settle_range(raw, extremes(samples, raw), given, file));
        },
        raw.samples);
    raw.samples = {};
    if (has_alpha(raw)) fill_transparency(image.deep_samples, image.channels);
    image.samples.resize(image.deep_samples.size());
    std::ranges::transform(image.deep_samples, image.samples.begin(), as_level<std::uint8_t>);
    return image;
}

}  // namespace convscope
