#include "engine/image/taps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace convscope {
namespace {

/// The filter's support: its radius, in input pixels before any antialiasing.
double support_of(Interpolation filter) {
    if (filter == Interpolation::Lanczos) return 3;
    return filter == Interpolation::Bicubic ? 2 : 1;
}

double sinc(double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double weight_at(Interpolation filter, double x) {
    if (x >= support_of(filter)) return 0;
    if (filter == Interpolation::Lanczos) return sinc(x) * sinc(x / 3);
    if (filter != Interpolation::Bicubic) return 1 - x;
    // Keys's cubic with a = -0.5.
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((-0.5 * x + 2.5) * x - 4) * x + 2;
}

/// Pillow adds the step up from the picture's edge, and its rounding errors decide the ties.
Taps nearest_taps(double start, double length, int input_size, int output_size) {
    const double step = input_size / std::round(input_size * (output_size / length));
    Taps taps{1, std::vector<int>(output_size), std::vector(output_size, 1.0F)};
    constexpr std::int64_t kMostAdded = 1 << 16;
    const std::int64_t skipped = std::llround(start / step);
    const std::int64_t added = std::min(skipped, kMostAdded);
    double place = step * (skipped - added + 0.5);
    for (std::int64_t i = 0; i < added; ++i) place += step;
    for (int& first : taps.firsts) {
        first = std::min(static_cast<int>(place), input_size - 1);
        place += step;
    }
    return taps;
}

}  // namespace

Taps make_taps(Interpolation filter, double start, double length, int input_size, int output_size) {
    if (filter == Interpolation::Nearest)
        return nearest_taps(start, length, input_size, output_size);
    const double scale = length / output_size;
    const double width = filter == Interpolation::Linear ? 1 : std::max(scale, 1.0);
    const double radius = width * support_of(filter);
    const auto centre = [=](int out) { return start + (out + 0.5) * scale; };
    const auto edge = [=](double place) {
        return static_cast<int>(std::clamp<double>(place + 0.5, 0, input_size));
    };

    Taps taps;
    for (int out = 0; out < output_size; ++out)
        taps.each = std::max(taps.each, edge(centre(out) + radius) - edge(centre(out) - radius));
    taps.firsts.resize(output_size);
    taps.weights.resize(std::size_t{1} * output_size * taps.each);
    for (int out = 0; out < output_size; ++out) {
        const int first = edge(centre(out) - radius);
        const int end = edge(centre(out) + radius);
        // At the far edge the padding goes in front, so that no tap lies outside.
        taps.firsts[out] = std::min(first, input_size - taps.each);
        const auto weights =
            std::span(taps.weights).subspan(std::size_t{1} * out * taps.each, taps.each);
        float total = 0;
        for (int in = first; in < end; ++in) {
            const double weight = weight_at(filter, std::abs(in + 0.5 - centre(out)) / width);
            total += weights[in - taps.firsts[out]] = static_cast<float>(weight);
        }
        for (float& weight : weights) weight /= total;
    }
    return taps;
}

}  // namespace convscope
