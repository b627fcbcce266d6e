// Detects a picture's format from its first bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/base/files.hpp"
#include "engine/image/codecs/raw_image.hpp"

namespace convscope {

constexpr std::int64_t kLargestImagePixels = 250'000'000;

/// Checks the file's first bytes, not its name. The picture may still be damaged or unsupported.
/// Returns false for anything that cannot be read.
bool looks_like_picture(const Path& file);
/// Checks only the file's extension, in any letter case.
bool has_picture_extension(const Path& file);

/// A format that stb_image lacks or misreads.
struct OtherFormat {
    std::string_view name;
    const char* coder;  ///< ImageMagick's name for it; null if libheif reads it.
};

constexpr OtherFormat kIrregularJpeg{"JPEG", "JPEG"};

/// Throws an InputError for a video, and for a format that no decoder here reads.
std::optional<OtherFormat> other_format(std::string_view bytes);

/// The range of the samples that a PNM, PAM or JPEG 2000 file stores.
struct StoredLevels {
    int largest = 0;  ///< Counted from the least.
    bool is_signed = false;
    std::string_view word;  ///< Where a PNM's or PAM's header gives `largest`.
};
std::optional<StoredLevels> stored_levels(std::string_view bytes);

/// Throws an InputError if the picture is empty or past the limit.
void check_pixel_count(std::int64_t width, std::int64_t height);

/// Decodes with ImageMagick, libtiff or libheif. A build without them throws an InputError that
/// names the format.
RawImage decode_other(std::string_view bytes, const OtherFormat& format);
bool has_fallback_decoder();

}  // namespace convscope
