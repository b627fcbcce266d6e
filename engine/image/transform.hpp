#pragma once

#include "engine/image/image.hpp"
#include "engine/image/taps.hpp"

namespace convscope {

/// Part of an image, in pixels; the edges need not be whole.
struct Region {
    double left = 0;
    double top = 0;
    double width = 0;
    double height = 0;
};

/// Resizes `region` to the given size. Samples of more than eight bits keep their precision.
Image resample(const Image& image, const Region& region, int width, int height,
               Interpolation filter = Interpolation::Bilinear);

/// Scales the image until it just covers the given size, and keeps the centre, as torchvision's
/// Resize and CenterCrop do.
Image cover(const Image& image, int width, int height);

/// Converts grey to RGB, or RGB to grey by its luma.
Image with_channels(Image image, int channels);

/// Turns an image upright, given its EXIF orientation from 1 to 8.
Image upright(Image image, int orientation);

}  // namespace convscope
