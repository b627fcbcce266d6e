// Results drawn on the host, for the window and for files alike.
#pragma once

#include <span>
#include <string>

#include "engine/graph/receptive_field.hpp"
#include "engine/graph/structure.hpp"
#include "engine/image/preprocess.hpp"
#include "engine/render/colour_maps.hpp"

namespace convscope {

struct Picture {
    std::string caption;
    Image image;                       ///< RGB.
    std::optional<ColourScale> scale;  ///< If its colours stand for values.
};

bool is_all_zero(const Floats& values);

/// A chequerboard, which stands for a map that is zero everywhere.
Image empty_picture(int width, int height);

/// One plane, `width` values wide. A short last row is filled up with the colour of zero.
Image coloured(std::span<const float> values, int width, const ColourScale& scale);

/// Draws a signed tensor of the input's shape. Three channels are RGB about grey, as in Zeiler and
/// Fergus; one uses a diverging map. The largest 0.1% of the values saturate.
Image signed_picture(const Tensor& map, ChannelOrder order = ChannelOrder::Rgb);
/// The scale of that picture; for three channels, of each colour.
ColourScale signed_scale(const Tensor& map);

/// Overlays a non-negative heatmap, upsampled bilinearly, on `field` of the dimmed picture. The
/// colours reach to `peak`, by default the map's own.
Image heat_over(const Image& picture, const Tensor& map, const Field& field,
                std::optional<float> peak = std::nullopt);

/// Crops the image to `field`, padding with `outside`.
Image cropped(const Image& image, const Field& field, std::uint8_t outside);

/// Images in rows of `columns`, with `gap` pixels between them.
Image tiled(std::span<const Image> images, int columns, int rows, int gap);

/// Enlarges by repeating pixels, so that the height is at least `height`.
Image enlarged(const Image& image, int height);

/// The columns and rows in which this many things are drawn as one picture.
MapLayout square_layout(int units);

}  // namespace convscope
