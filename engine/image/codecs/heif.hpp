#pragma once

#include "engine/image/codecs/format.hpp"

namespace convscope {

/// Decodes HEIC and AVIF with libheif directly, because ImageMagick 6 drops their alpha and
/// misreads more than 8 bits a sample.
RawImage decode_heif(std::string_view bytes, const OtherFormat& format);

}  // namespace convscope
