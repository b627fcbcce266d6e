// Masks, boxes, slices, signals and tokens as pictures.
#pragma once

#include "engine/model/tasks/segmentation.hpp"
#include "engine/render/pictures.hpp"

namespace convscope {

/// A class keeps its colour from picture to picture. Neighbouring numbers are far apart in hue.
Rgb8 class_colour(int index);

/// What a mask or a heatmap is laid over: the picture, or one slice of a volume in grey.
Image backdrop_of(const Model& model, const Tensor& input, int slice = 0);

struct MaskStyle {
    int slice = 0;
    float opacity = 0.55F;
    std::optional<int> chosen;  ///< The other classes are dimmed.
};

/// Each class is outlined. A first class that is called background, or has no name, stays clear.
Image mask_over(const Image& picture, const Model& model, const Segmentation& mask,
                const MaskStyle& style);

/// Draws a line round the union of the boxes, of which `fineness` would fill the longer side.
void outline_on(Image& picture, std::span<const Box> boxes, Rgb8 colour, int fineness = 200);

/// Up to the first 8 channels as line plots. Behind them lie the `shades`, if there are any: one
/// row for all channels, or one for each, stretched along the signal.
Image signal_picture(const Tensor& signal, const MapLayout& layout,
                     std::span<const float> shades = {}, int shade_rows = 1);

/// The first three principal components of a layer's patches, as red, green and blue. `maps` is
/// [channel][height][width].
Image component_colours(std::span<const float> maps, const MapLayout& layout);

}  // namespace convscope
