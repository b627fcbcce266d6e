#pragma once

#include <array>
#include <cstdint>

#include "engine/image/image.hpp"

namespace convscope {

using Rgb8 = std::array<std::uint8_t, 3>;

enum class Theme : std::uint8_t { Dark, Light };

/// The sequential maps are for tensors with no negative values. Within a theme, zero has the same
/// colour in every map.
enum class ColourMap : std::uint8_t {
    Ember,
    Ocean,
    Grey,
    EmberLight,
    OceanLight,
    GreyLight,
    DivergingDark,
    DivergingLight
};

/// For NaN and infinity; it occurs in no colour map.
constexpr Rgb8 kNonFiniteColour{255, 0, 255};

/// A row of 255 colours for each colour map; the odd count gives zero a colour of its own.
/// Lightness changes evenly along a sequential map, and outward from the middle of a diverging one.
const Image& colour_table();

ColourMap diverging_map(Theme theme);
/// In the light theme a sequential map runs from white to dark. `map` is one of the first three.
ColourMap sequential_map(ColourMap map, Theme theme);

/// How values become colours: `low` and `high` are the two ends of the map.
struct ColourScale {
    ColourMap map = ColourMap::Ember;
    float low = 0;
    float high = 1;

    /// A scale from zero to `peak`, or symmetric about zero if the map is diverging. A peak of zero
    /// also gives a valid range.
    static ColourScale spanning(ColourMap map, float peak);

    bool is_diverging() const { return map >= ColourMap::DivergingDark; }
    Rgb8 colour(float value) const;
};

}  // namespace convscope
