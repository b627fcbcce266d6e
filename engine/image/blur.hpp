#pragma once

#include <span>

#include "engine/base/picture_size.hpp"

namespace convscope {

/// Applies a Gaussian blur with replicate padding.
void blur(std::span<float> plane, PictureSize size, double deviation);

}  // namespace convscope
