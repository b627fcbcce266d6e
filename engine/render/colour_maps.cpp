#include "engine/render/colour_maps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace convscope {
namespace {

constexpr int kSteps = 255;

/// A colour in Oklab (Ottosson, 2020), where equal distances look about equal.
struct Lab {
    double lightness;
    double a;
    double b;
};

Lab polar(double lightness, double chroma, double hue_degrees) {
    const double hue = hue_degrees * std::numbers::pi / 180;
    return {lightness, chroma * std::cos(hue), chroma * std::sin(hue)};
}

std::uint8_t srgb_byte(double linear) {
    linear = std::clamp(linear, 0.0, 1.0);
    const double encoded =
        linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
    return static_cast<std::uint8_t>(std::lround(255 * encoded));
}

Rgb8 to_rgb(const Lab& c) {
    const double l = std::pow(c.lightness + 0.3963377774 * c.a + 0.2158037573 * c.b, 3);
    const double m = std::pow(c.lightness - 0.1055613458 * c.a - 0.0638541728 * c.b, 3);
    const double s = std::pow(c.lightness - 0.0894841775 * c.a - 1.2914855480 * c.b, 3);
    return {srgb_byte(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
            srgb_byte(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
            srgb_byte(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

Image build_table() {
    const Lab black = polar(0.14, 0, 0);
    const Lab white = polar(0.96, 0, 0);
    const std::vector<std::vector<Lab>> maps{
        {black, polar(0.305, 0.125, 297), polar(0.47, 0.17, 338), polar(0.635, 0.185, 22),
         polar(0.80, 0.15, 65), polar(0.965, 0.085, 102)},
        {black, polar(0.305, 0.10, 263), polar(0.47, 0.09, 232), polar(0.635, 0.105, 185),
         polar(0.80, 0.15, 148), polar(0.965, 0.12, 110)},
        {black, polar(1, 0, 0)},
        {white, polar(0.815, 0.125, 68), polar(0.67, 0.18, 30), polar(0.525, 0.18, 350),
         polar(0.38, 0.15, 308), polar(0.235, 0.09, 290)},
        {white, polar(0.815, 0.125, 150), polar(0.67, 0.105, 187), polar(0.525, 0.095, 228),
         polar(0.38, 0.11, 260), polar(0.235, 0.08, 270)},
        {white, black},
        {polar(0.89, 0.085, 212), polar(0.53, 0.14, 254), black, polar(0.53, 0.15, 42),
         polar(0.89, 0.115, 85)},
        {polar(0.39, 0.15, 263), polar(0.675, 0.115, 245), white, polar(0.675, 0.145, 48),
         polar(0.39, 0.145, 28)},
    };
    Image table = Image::black(kSteps, static_cast<int>(maps.size()), 3);
    for (int row = 0; row < table.height; ++row) {
        const std::vector<Lab>& stops = maps[row];
        const int last = static_cast<int>(stops.size()) - 1;
        for (int step = 0; step < kSteps; ++step) {
            const double place = 1.0 * last * step / (kSteps - 1);
            const int below = std::min(static_cast<int>(place), last - 1);
            const auto mix = [&](double Lab::* part) {
                return std::lerp(stops[below].*part, stops[below + 1].*part, place - below);
            };
            std::ranges::copy(to_rgb({mix(&Lab::lightness), mix(&Lab::a), mix(&Lab::b)}),
                              table.at(step, row));
        }
    }
    return table;
}

}  // namespace

const Image& colour_table() {
    static const Image table = build_table();
    return table;
}

ColourMap diverging_map(Theme theme) {
    return theme == Theme::Dark ? ColourMap::DivergingDark : ColourMap::DivergingLight;
}

ColourMap sequential_map(ColourMap map, Theme theme) {
    const int first = theme == Theme::Dark ? 0 : static_cast<int>(ColourMap::EmberLight);
    return static_cast<ColourMap>(first + static_cast<int>(map));
}

Rgb8 ColourScale::colour(float value) const {
    if (!std::isfinite(value)) return kNonFiniteColour;
    const double place = std::clamp((double{value} - low) / (double{high} - low), 0.0, 1.0);
    const std::uint8_t* found = colour_table().at(
        static_cast<int>(std::lround(place * (kSteps - 1))), static_cast<int>(map));
    return {found[0], found[1], found[2]};
}

ColourScale ColourScale::spanning(ColourMap map, float peak) {
    ColourScale scale{map, 0, peak > 0 ? peak : 1};
    if (scale.is_diverging()) scale.low = -scale.high;
    return scale;
}

}  // namespace convscope
