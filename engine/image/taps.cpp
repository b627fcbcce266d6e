#include "engine/image/taps.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace convscope {

Taps triangle_taps(double start, double length, int input_size, int output_size) {
    const double scale = length / output_size;
    const double radius = std::max(scale, 1.0);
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
            const double weight = std::max(0.0, 1 - std::abs(in + 0.5 - centre(out)) / radius);
            total += weights[in - taps.firsts[out]] = static_cast<float>(weight);
        }
        for (float& weight : weights) weight /= total;
    }
    return taps;
}

}  // namespace convscope
