// Where a picture goes in a network's input: it is scaled, and then centred on the input.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/base/picture_size.hpp"
#include "engine/image/boxes.hpp"
#include "engine/image/transform.hpp"

namespace convscope {

enum class Fit : std::uint8_t {
    Crop,   ///< Scale the short side to fit, and keep the centre.
    Digit,  ///< Find the ink, and box and centre it as MNIST's makers did.
    Stretch,
    Whole,      ///< Scale the long side to fit, and pad with the mean colour.
    Letterbox,  ///< Like Whole, but pad with Ultralytics' grey.
    Pad,        ///< Like Whole, but pad with black; an odd row goes on top, an odd column left.
};

/// How a centre crop rounds half a pixel: to even as in torchvision, or down as in transformers.
enum class CropRounding : std::uint8_t { Even, Down };

struct Framing {
    Fit fit = Fit::Crop;
    std::optional<PictureSize> resize;  ///< What the picture is fitted to, if not the input's size.
    Interpolation interpolation = Interpolation::Bilinear;
    CropRounding rounding = CropRounding::Even;
    bool is_top_left = false;  ///< YOLOX's letterbox, whose sides are also rounded down.

    bool operator==(const Framing&) const = default;
};

/// `source` in the picture becomes the rectangle of `size` at `left` and `top` in the input.
struct FramedPart {
    Region source;
    int left = 0;
    int top = 0;
    PictureSize size;

    /// From the input's pixels to the picture's, and cut off at the part that was fed.
    Box on_picture(const Box& box) const;
};

/// Computes the crop and placement for any fit but `Digit`, which depends on the content.
FramedPart place(PictureSize picture, const Framing& framing, PictureSize input);

/// The sample value that pads a picture smaller than the input. None stands for the mean colour.
std::optional<float> border_sample(Fit fit);

}  // namespace convscope
