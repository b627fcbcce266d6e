#include "engine/image/codecs/format.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <set>
#include <string>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/memory.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kCodestream = "\xFF\x4F\xFF\x51";

bool has_at(std::string_view bytes, std::size_t offset, std::string_view mark) {
    return bytes.size() > offset && bytes.substr(offset).starts_with(mark);
}

bool is_one_of(char byte, std::string_view choices) {
    return choices.find(byte) != std::string_view::npos;
}

bool is_bmp(std::string_view bytes) {
    // Byte 14 must be the size of one of the known versions of the DIB header.
    return bytes.starts_with("BM") && has_at(bytes, 15, "\0\0\0"sv) &&
           is_one_of(bytes[14], "\x0C\x10\x28\x34\x38\x40\x6C\x7C");
}

std::optional<OtherFormat> other_bmp(std::string_view bytes) {
    if (has_at(bytes, 14, "\x0C\0\0\0"sv) || has_at(bytes, 14, "\x40\0\0\0"sv))
        return {{"OS/2 BMP", "BMP"}};
    if (has_at(bytes, 30, "\1\0\0\0"sv) || has_at(bytes, 30, "\2\0\0\0"sv))
        return {{"RLE BMP", "BMP"}};
    return std::nullopt;
}

/// TGA has no signature, so every field of its header must make sense.
bool is_tga(std::string_view bytes) {
    if (bytes.size() <= 18 || has_at(bytes, 12, "\0\0"sv) || has_at(bytes, 14, "\0\0"sv))
        return false;
    const bool has_palette = bytes[1] == 1;
    const bool has_kind = has_palette ? is_one_of(bytes[2], "\x01\x09")
                                      : bytes[1] == 0 && is_one_of(bytes[2], "\x02\x03\x0A\x0B");
    constexpr std::string_view kBits = "\x08\x0F\x10\x18\x20";
    return has_kind && is_one_of(bytes[16], kBits) && (bytes[17] & 0xC0) == 0 &&
           (!has_palette || is_one_of(bytes[7], kBits));
}

/// A word of a PNM's or PAM's header, counted from 0 and without the comments.
std::string_view header_word(std::string_view bytes, int index) {
    std::string_view word;
    for (int i = 0; i <= index; ++i) {
        bytes.remove_prefix(std::min(bytes.find_first_not_of(" \t\r\n"), bytes.size()));
        const bool is_comment = bytes.starts_with('#');
        word = bytes.substr(0, bytes.find_first_of(is_comment ? "\r\n" : " \t\r\n#"));
        bytes.remove_prefix(word.size());
        if (is_comment) --i;
    }
    return word;
}

bool starts_as_pnm(std::string_view bytes, std::string_view kinds) {
    return bytes.size() > 2 && bytes[0] == 'P' && is_one_of(bytes[1], kinds) &&
           is_one_of(bytes[2], " \t\r\n#");
}

bool has_pnm_size(std::string_view bytes) {
    return parse_integer(header_word(bytes, 1)) && parse_integer(header_word(bytes, 2));
}

std::optional<OtherFormat> other_pnm(std::string_view bytes) {
    if (bytes[1] <= '4') return {{"PBM or plain-text PNM", "PNM"}};
    if (bytes[1] == '7') return {{"PAM", "PAM"}};
    // stb_image takes every sample of a binary PNM to run to 255.
    if (header_word(bytes, 3) != "255") return {{"16-bit PNM", "PNM"}};
    return std::nullopt;
}

std::optional<OtherFormat> heif_format(std::string_view bytes) {
    if (!has_at(bytes, 4, "ftyp")) return std::nullopt;
    const std::string_view brands = bytes.substr(8, 32);
    if (brands.find("avif") != std::string_view::npos) return {{"AVIF", nullptr}};
    for (const std::string_view brand : {"heic", "heix", "hevc", "mif1", "msf1"}) {
        if (brands.find(brand) != std::string_view::npos) return {{"HEIC", nullptr}};
    }
    return std::nullopt;
}

std::optional<OtherFormat> signed_format(std::string_view bytes) {
    if (bytes.starts_with("RIFF") && has_at(bytes, 8, "WEBP")) return {{"WebP", "WEBP"}};
    if (bytes.starts_with("II*\0"sv) || bytes.starts_with("MM\0*"sv)) return {{"TIFF", "TIFF"}};
    if (bytes.starts_with("II+\0"sv) || bytes.starts_with("MM\0+"sv)) return {{"TIFF", "TIFF64"}};
    if (bytes.starts_with("\0\0\0\x0CjP  "sv)) return {{"JPEG 2000", "JP2"}};
    if (bytes.starts_with(kCodestream)) return {{"JPEG 2000", "J2K"}};
    return heif_format(bytes);
}

/// The name of a picture format that no decoder here reads; otherwise empty.
std::string_view unread_format(std::string_view bytes) {
    if (bytes.starts_with("\xFF\x0A") || bytes.starts_with("\0\0\0\x0CJXL "sv)) return "JPEG XL";
    if (bytes.starts_with("v/1\x01")) return "OpenEXR";
    if (bytes.starts_with("qoif")) return "QOI";
    if (starts_as_pnm(bytes, "Ff") && has_pnm_size(bytes)) return "PFM";
    if (has_at(bytes, 128, "DICM\x02\0"sv)) return "DICOM";
    return {};
}

bool starts_as_picture(std::string_view bytes) {
    constexpr std::array kSignatures{"\x89PNG"sv,  "\xFF\xD8\xFF"sv, "GIF87a"sv,  "GIF89a"sv,
                                     "8BPS\0\1"sv, "#?RADIANCE\n"sv, "#?RGBE\n"sv};
    return std::ranges::any_of(kSignatures, [&](auto mark) { return bytes.starts_with(mark); }) ||
           signed_format(bytes) || is_bmp(bytes) || is_tga(bytes) ||
           (starts_as_pnm(bytes, "123456") && has_pnm_size(bytes)) ||
           (starts_as_pnm(bytes, "7") && bytes.find("WIDTH") != std::string_view::npos) ||
           !unread_format(bytes).empty();
}

}  // namespace

bool looks_like_picture(const Path& file) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) return false;
    // A PNM's size may follow long comments.
    std::array<char, 4096> start{};
    std::ifstream stream(file, std::ios::binary);
    stream.read(start.data(), start.size());
    return starts_as_picture({start.data(), static_cast<std::size_t>(stream.gcount())});
}

bool has_picture_extension(const Path& file) {
    static const std::set<std::string> extensions{
        ".avif", ".bmp", ".dcm",  ".dib", ".exr",  ".gif", ".heic", ".heif", ".hif",
        ".j2c",  ".j2k", ".jfif", ".jp2", ".jpc",  ".jpe", ".jpeg", ".jpf",  ".jpg",
        ".jpx",  ".jxl", ".pam",  ".pbm", ".pfm",  ".pgm", ".png",  ".pnm",  ".ppm",
        ".psd",  ".qoi", ".tga",  ".tif", ".tiff", ".webp"};
    return extensions.contains(extension_of(file));
}

std::optional<OtherFormat> other_format(std::string_view bytes) {
    if (const auto format = signed_format(bytes)) return format;
    if (has_at(bytes, 4, "ftyp")) throw InputError("this is a video, and not a picture");
    if (const std::string_view name = unread_format(bytes); !name.empty())
        throw InputError(fmt::format("{} is not supported; convert it to PNG or TIFF", name));
    if (bytes.starts_with("BM")) return other_bmp(bytes);
    if (starts_as_pnm(bytes, "1234567")) return other_pnm(bytes);
    return std::nullopt;
}

std::optional<StoredLevels> stored_levels(std::string_view bytes) {
    const auto from_header = [&](int index) -> std::optional<StoredLevels> {
        const std::string_view word = header_word(bytes, index);
        const std::int64_t largest = parse_integer(word).value_or(0);
        if (largest < 1 || largest > 65535) return std::nullopt;
        return StoredLevels{static_cast<int>(largest), false, word};
    };
    if (starts_as_pnm(bytes, "2356")) return from_header(3);
    if (starts_as_pnm(bytes, "7")) {
        constexpr int kMostWords = 16;
        for (int i = 1; i < kMostWords; ++i) {
            if (header_word(bytes, i) == "MAXVAL") return from_header(i + 1);
        }
    }
    const auto format = signed_format(bytes);
    if (!format || format->name != "JPEG 2000") return std::nullopt;
    // The first component's Ssiz: a sign bit, and the precision less one.
    constexpr std::size_t kSsiz = 42;
    const std::size_t start = bytes.find(kCodestream);
    if (start == std::string_view::npos || start + kSsiz >= bytes.size()) return std::nullopt;
    const int bits = (bytes[start + kSsiz] & 0x7F) + 1;
    if (bits > 16) throw InputError("JPEG 2000 with more than 16 bits a sample is not supported");
    return StoredLevels{(1 << bits) - 1, (bytes[start + kSsiz] & 0x80) != 0};
}

void check_pixel_count(std::int64_t width, std::int64_t height) {
    if (width <= 0 || height <= 0) throw InputError("the image has no pixels");
    if (width > kLargestImagePixels / height) {
        throw InputError(fmt::format("{}x{} pixels is past the limit of {} megapixels", width,
                                     height, kLargestImagePixels / 1'000'000));
    }
    // Allow for the decoder's RGBA samples and one copy of them.
    require_memory(8 * width * height);
}

}  // namespace convscope
