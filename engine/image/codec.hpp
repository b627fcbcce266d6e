#pragma once

#include <string_view>

#include "engine/base/files.hpp"
#include "engine/image/image.hpp"

namespace convscope {

/// The picture that a viewer shows: upright, and with transparency filled in. The format is told
/// from the content. Throws an InputError that names the cause.
Image decode_image(std::string_view bytes);

Image read_image(const Path& file);
void write_png(const Path& file, const Image& image);

}  // namespace convscope
