#pragma once

#include <optional>

#include "engine/render/colour_maps.hpp"
#include "engine/render/pictures.hpp"

namespace convscope {

/// Okabe and Ito's colours, which colour-blind viewers can tell apart.
constexpr std::array<Rgb8, 6> kClassColours{
    {{0, 114, 178}, {230, 159, 0}, {86, 180, 233}, {240, 228, 66}, {204, 121, 167}, {0, 158, 115}}};
constexpr Rgb8 kOtherClasses{90, 90, 96};

/// A model's output of maps. One or three channels are an image; of any other number, each pixel
/// takes the colour of the channel that is largest there.
Picture output_picture(const Floats& values, const MapLayout& layout, ChannelOrder order);

}  // namespace convscope
