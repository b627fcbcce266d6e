#pragma once

#include "engine/image/codecs/format.hpp"

namespace convscope {

/// HEIC and AVIF, straight from libheif: ImageMagick 6, which uses it too, drops their alpha and
/// misreads more than 8 bits a sample.
RawImage decode_heif(std::string_view bytes, const OtherFormat& format);

}  // namespace convscope
