// Telling a picture's format from its first bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace convscope {

constexpr std::int64_t kLargestImagePixels = 250'000'000;

/// A format that stb_image lacks or misreads.
struct OtherFormat {
    std::string_view name;
    const char* coder;  ///< ImageMagick's name for it; null if libheif reads it.
};

std::optional<OtherFormat> other_format(std::string_view bytes);

/// Throws an InputError if the picture is empty or past the limit.
void check_pixel_count(std::int64_t width, std::int64_t height);

/// What a decoder gives: grey or RGB, perhaps with alpha, before it is turned upright.
struct RawImage {
    int width = 0;
    int height = 0;
    int channels = 0;
    std::vector<std::uint8_t> samples;
    int orientation = 1;  ///< As in EXIF.
};

/// With ImageMagick. In a build without it, throws an InputError that names the format.
RawImage decode_other(std::string_view bytes, const OtherFormat& format);
bool has_fallback_decoder();

}  // namespace convscope
