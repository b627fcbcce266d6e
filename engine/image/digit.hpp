#pragma once

#include "engine/image/image.hpp"

namespace convscope {

/// Preprocesses a photo, scan or drawing of one digit as MNIST did: grey, light on black, scaled to
/// fit a box of 20/28 of the frame, with its centre of mass in the middle. Thin strokes are
/// thickened to MNIST's weight. A blank picture gives a black one.
Image frame_digit(const Image& picture, int width, int height);

}  // namespace convscope
