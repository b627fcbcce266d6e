#pragma once

#include <array>
#include <cstdint>

#include "app/core/document/scene.hpp"
#include "app/core/settings.hpp"

namespace convscope::app {

using Rgb = std::array<std::uint8_t, 3>;

/// The first three are Palette's, for tensors with no negative values.
enum class ColourMap : std::uint8_t { Ember, Ocean, Grey, DivergingDark, DivergingLight };

/// For NaN and infinity; it occurs in no colour map.
constexpr Rgb kNonFiniteColour{255, 0, 255};

/// A row of 255 colours for each map; the odd count gives zero a colour of its own. Lightness
/// changes evenly along a sequential map, and outward from the middle of a diverging one.
const Image& colour_table();

ColourMap diverging_map(Theme theme);

/// How values become colours: `low` and `high` are the two ends of the map.
struct ColourScale {
    ColourMap map = ColourMap::Ember;
    float low = 0;
    float high = 1;

    /// From zero to `peak`, or even about zero. An all-zero map gets a range too, and so the colour
    /// of zero.
    static ColourScale spanning(ColourMap map, float peak);

    bool is_diverging() const { return map >= ColourMap::DivergingDark; }
    Rgb colour(float value) const;
};

/// The scales of one tensor: from zero up if it cannot be negative, otherwise even about zero.
class TensorColours {
public:
    TensorColours(const Scene& scene, TensorId tensor, const ViewSettings& settings);

    ColourScale whole_layer() const { return ColourScale::spanning(map_, layer_peak_); }
    /// The channel's own range or the layer's, as the settings say. Units share the layer's.
    ColourScale of_channel(int channel) const;

private:
    std::span<const ChannelStatistics> statistics_;
    ColourMap map_;
    bool is_per_channel_;
    float layer_peak_ = 0;
};

}  // namespace convscope::app
