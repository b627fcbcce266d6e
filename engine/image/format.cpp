#include "engine/image/format.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/memory.hpp"

namespace convscope {
namespace {

using namespace std::string_view_literals;

bool has_at(std::string_view bytes, std::size_t offset, std::string_view mark) {
    return bytes.size() > offset && bytes.substr(offset).starts_with(mark);
}

std::optional<OtherFormat> other_bmp(std::string_view bytes) {
    if (has_at(bytes, 14, "\x0C\0\0\0"sv) || has_at(bytes, 14, "\x40\0\0\0"sv))
        return {{"OS/2 BMP", "BMP"}};
    if (has_at(bytes, 30, "\1\0\0\0"sv) || has_at(bytes, 30, "\2\0\0\0"sv))
        return {{"RLE BMP", "BMP"}};
    return std::nullopt;
}

/// stb_image takes every sample of a binary PNM to run to 255.
bool has_usual_maximum(std::string_view bytes) {
    std::string_view word;
    for (int i = 0; i < 4; ++i) {
        bytes.remove_prefix(std::min(bytes.find_first_not_of(" \t\r\n"), bytes.size()));
        const bool is_comment = bytes.starts_with('#');
        word = bytes.substr(0, bytes.find_first_of(is_comment ? "\r\n" : " \t\r\n#"));
        bytes.remove_prefix(word.size());
        if (is_comment) --i;
    }
    return word == "255";
}

std::optional<OtherFormat> other_pnm(std::string_view bytes) {
    if (bytes[1] >= '1' && bytes[1] <= '4') return {{"PBM or plain-text PNM", "PNM"}};
    if (bytes[1] == '7') return {{"PAM", "PAM"}};
    if ((bytes[1] == '5' || bytes[1] == '6') && !has_usual_maximum(bytes))
        return {{"16-bit PNM", "PNM"}};
    return std::nullopt;
}

}  // namespace

std::optional<OtherFormat> other_format(std::string_view bytes) {
    if (bytes.starts_with("RIFF") && has_at(bytes, 8, "WEBP")) return {{"WebP", "WEBP"}};
    if (has_at(bytes, 4, "ftyp")) {
        const std::string_view brands = bytes.substr(8, 32);
        if (brands.find("avif") != std::string_view::npos) return {{"AVIF", nullptr}};
        for (const std::string_view brand : {"heic", "heix", "hevc", "mif1", "msf1"}) {
            if (brands.find(brand) != std::string_view::npos) return {{"HEIC", nullptr}};
        }
        throw InputError("this is a video, and not a picture");
    }
    if (bytes.starts_with("II*\0"sv) || bytes.starts_with("MM\0*"sv)) return {{"TIFF", "TIFF"}};
    if (bytes.starts_with("II+\0"sv) || bytes.starts_with("MM\0+"sv)) return {{"TIFF", "TIFF64"}};
    if (bytes.starts_with("\0\0\0\x0CjP  "sv)) return {{"JPEG 2000", "JP2"}};
    if (bytes.starts_with("BM")) return other_bmp(bytes);
    if (bytes.size() > 2 && bytes[0] == 'P' && bytes[2] >= 0 && bytes[2] <= ' ')
        return other_pnm(bytes);
    return std::nullopt;
}

void check_pixel_count(std::int64_t width, std::int64_t height) {
    if (width <= 0 || height <= 0) throw InputError("the image has no pixels");
    if (width > kLargestImagePixels / height) {
        throw InputError(fmt::format("{}x{} pixels is past the limit of {} megapixels", width,
                                     height, kLargestImagePixels / 1'000'000));
    }
    // The decoder's samples with alpha, and a copy.
    require_memory(8 * width * height);
}

}  // namespace convscope
