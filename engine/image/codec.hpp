#pragma once

#include <cstdint>
#include <string_view>

#include "engine/base/files.hpp"
#include "engine/image/image.hpp"

namespace convscope {

constexpr std::int64_t kLargestImagePixels = 250'000'000;

/// The picture that a viewer shows: upright, and with transparency filled in. The format is told
/// from the content. Throws an InputError that names the cause.
Image decode_image(std::string_view bytes);

Image read_image(const Path& file);
void write_png(const Path& file, const Image& image);

}  // namespace convscope
