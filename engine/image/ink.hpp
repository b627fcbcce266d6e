// Separates ink from paper in a photo, scan or drawing.
#pragma once

#include "engine/image/image.hpp"

namespace convscope {

/// The strokes of a grey picture, light on black at full contrast, whichever way round they were
/// drawn. Uneven light and stray specks are removed. All black if the picture is blank.
Image extract_ink(const Image& grey);

/// Morphological dilation: each pixel becomes the lightest within `radius` along both axes.
Image dilate(const Image& grey, int radius);

}  // namespace convscope
