// Reads the metadata and checksums that stb_image ignores.
#pragma once

#include <optional>
#include <string_view>

namespace convscope {

/// The orientation of a JPEG, PNG or WebP file, from its EXIF or else its XMP. The default is 1.
int exif_orientation(std::string_view bytes);

std::optional<int> xmp_orientation(std::string_view packet);

/// Whether it is a JPEG that relies on the standard tables, as a Motion JPEG frame does.
bool lacks_huffman_tables(std::string_view bytes);

/// Throws an InputError if a PNG's header, palette or pixels fail their checksum.
void check_png_sums(std::string_view bytes);

}  // namespace convscope
