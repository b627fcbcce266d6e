// What stb_image passes over in a file.
#pragma once

#include <string_view>

namespace convscope {

/// Of a JPEG, PNG or WebP file; 1 if it gives none.
int exif_orientation(std::string_view bytes);

/// Throws an InputError if a PNG's header, palette or pixels fail their checksum.
void check_png_sums(std::string_view bytes);

}  // namespace convscope
