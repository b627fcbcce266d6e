#pragma once

#include <memory>

#include "engine/image/framing.hpp"
#include "engine/render/geometry.hpp"

namespace convscope::app {

/// A whole picture in small, and the part of it that the network is fed.
struct FramedPicture {
    Image whole;
    Rect kept;  ///< In shares of the picture.
};

/// Null if nothing to speak of is cut away.
std::shared_ptr<const FramedPicture> framed_if_cropped(const Image& picture, const Framing& framing,
                                                       PictureSize input);

}  // namespace convscope::app
