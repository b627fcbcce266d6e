#pragma once

#include <optional>
#include <string_view>

#include "engine/image/codecs/raw_image.hpp"

namespace convscope {

struct TiffReading {
    /// Empty unless the file is grey or RGB: a palette, CMYK and the like are left to ImageMagick.
    std::optional<RawImage> image;
    bool has_alpha = false;
};

/// Reads with libtiff directly, as ImageMagick clips floats and takes any extra band for alpha.
TiffReading read_tiff(std::string_view bytes);

}  // namespace convscope
