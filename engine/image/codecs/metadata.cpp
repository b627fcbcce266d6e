#include "engine/image/codecs/metadata.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <libexif/exif-data.h>
#include <zlib.h>

#include "engine/base/errors.hpp"

namespace convscope {
namespace {

using namespace std::string_view_literals;

const unsigned char* unsigned_data(std::string_view bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::uint32_t word_at(std::string_view bytes, std::size_t offset, bool is_big_endian) {
    std::uint32_t word = 0;
    for (int i = 0; i < 4; ++i)
        word = word << 8 | unsigned_data(bytes)[offset + (is_big_endian ? i : 3 - i)];
    return word;
}

/// Splits a PNG into its whole chunks, each with its type, data and checksum.
std::vector<std::string_view> png_chunks(std::string_view bytes) {
    std::vector<std::string_view> chunks;
    if (!bytes.starts_with("\x89PNG")) return chunks;
    for (std::size_t at = 8; at + 12 <= bytes.size();) {
        const std::size_t length = word_at(bytes, at, true);
        if (at + 12 + length > bytes.size() || bytes.substr(at + 4, 4) == "IEND") break;
        chunks.push_back(bytes.substr(at + 4, length + 8));
        at += 12 + length;
    }
    return chunks;
}

/// The segments before a JPEG's first scan: each its marker's second byte, its length and its
/// data. Stray bytes between them are passed over.
std::vector<std::string_view> jpeg_segments(std::string_view bytes) {
    std::vector<std::string_view> segments;
    if (!bytes.starts_with("\xFF\xD8")) return segments;
    const unsigned char* data = unsigned_data(bytes);
    for (std::size_t at = 2; at + 4 <= bytes.size(); ++at) {
        const int marker = data[at + 1];
        const bool has_length =
            marker >= 0xC0 && marker != 0xFF && (marker < 0xD0 || marker > 0xD9);
        if (data[at] != 0xFF || !has_length) continue;
        if (marker == 0xDA) break;
        const std::size_t length = std::max(data[at + 2] << 8 | data[at + 3], 2);
        segments.push_back(bytes.substr(at + 1, length + 1));
        at += length + 1;
    }
    return segments;
}

struct Metadata {
    std::string exif;
    std::string xmp;
};

constexpr std::string_view kExifMark = "Exif\0\0"sv;

/// Stores `data` only if it is the first of its kind.
void keep(std::string& kept, std::string_view data) {
    if (kept.empty()) kept = data;
}

/// What follows the next zero byte.
std::string_view after_string(std::string_view bytes) {
    const std::size_t end = bytes.find('\0');
    return end == std::string_view::npos ? ""sv : bytes.substr(end + 1);
}

/// Decompresses up to a megabyte of zlib data, stopping at any damage.
std::string inflated(std::string_view packed) {
    uLongf size = 1 << 20;
    std::string text(size, '\0');
    uncompress(reinterpret_cast<Bytef*>(text.data()), &size, unsigned_data(packed), packed.size());
    text.resize(size);
    return text;
}

/// The text of a tEXt, zTXt or iTXt chunk, given what follows its keyword.
std::string png_text(std::string_view type, std::string_view rest) {
    if (type == "tEXt" || rest.size() < 2) return std::string(rest);
    if (type == "zTXt") return inflated(rest.substr(1));
    const std::string_view text = after_string(after_string(rest.substr(2)));
    return rest[0] == 0 ? std::string(text) : inflated(text);
}

/// ImageMagick's form: an empty line, a name and a length, each on a line, then hexadecimal.
std::string raw_profile(std::string_view text) {
    for (int line = 0; line < 3; ++line) text.remove_prefix(text.find('\n') + 1);
    std::string digits(text);
    std::erase_if(digits, [](char digit) { return digit <= ' '; });
    std::string bytes;
    for (std::size_t at = 0; at + 2 <= digits.size(); at += 2) {
        unsigned char byte = 0;
        std::from_chars(digits.data() + at, digits.data() + at + 2, byte, 16);
        bytes.push_back(static_cast<char>(byte));
    }
    return bytes;
}

Metadata png_metadata(std::string_view bytes) {
    Metadata found;
    for (const std::string_view chunk : png_chunks(bytes)) {
        const std::string_view type = chunk.substr(0, 4);
        const std::string_view data = chunk.substr(4, chunk.size() - 8);
        if (type == "eXIf") found.exif = data;
        if (type != "tEXt" && type != "zTXt" && type != "iTXt") continue;
        const std::string_view key = data.substr(0, data.find('\0'));
        const auto text = [&] { return png_text(type, after_string(data)); };
        if (found.exif.empty() &&
            (key == "Raw profile type exif" || key == "Raw profile type APP1"))
            found.exif = raw_profile(text());
        if (found.xmp.empty() && key == "Raw profile type xmp") found.xmp = raw_profile(text());
        if (found.xmp.empty() && key == "XML:com.adobe.xmp") found.xmp = text();
    }
    return found;
}

Metadata metadata_of(std::string_view bytes) {
    Metadata found = png_metadata(bytes);
    for (const std::string_view segment : jpeg_segments(bytes)) {
        if (segment[0] != '\xE1') continue;
        const std::string_view data = segment.substr(3);
        if (data.starts_with(kExifMark)) keep(found.exif, data);
        if (data.starts_with("http://ns.adobe.com/xap/1.0/")) keep(found.xmp, data);
    }
    for (std::size_t at = 12; bytes.starts_with("RIFF") && at + 8 <= bytes.size();) {
        const std::size_t length = word_at(bytes, at + 4, false);
        if (bytes.substr(at, 4) == "EXIF") keep(found.exif, bytes.substr(at + 8, length));
        if (bytes.substr(at, 4) == "XMP ") keep(found.xmp, bytes.substr(at + 8, length));
        at += 8 + length + length % 2;
    }
    return found;
}

std::optional<int> orientation_in(std::string data) {
    if (data.empty()) return std::nullopt;
    if (!data.starts_with(kExifMark)) data.insert(0, kExifMark);
    const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
        exif_data_new_from_data(unsigned_data(data), data.size()), exif_data_unref);
    if (!exif) return std::nullopt;
    const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return std::nullopt;
    return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

}  // namespace

int exif_orientation(std::string_view bytes) {
    const Metadata found = metadata_of(bytes);
    return orientation_in(found.exif).value_or(xmp_orientation(found.xmp).value_or(1));
}

std::optional<int> xmp_orientation(std::string_view packet) {
    // XMP has it as an attribute or an element: tiff:Orientation="6", or <tiff:Orientation>6.
    constexpr std::string_view kName = "tiff:Orientation";
    const std::size_t name = packet.find(kName);
    if (name == std::string_view::npos) return std::nullopt;
    const std::size_t value = packet.find_first_not_of("=\"'> \t\r\n", name + kName.size());
    if (value == std::string_view::npos || packet[value] < '1' || packet[value] > '8')
        return std::nullopt;
    return packet[value] - '0';
}

bool lacks_huffman_tables(std::string_view bytes) {
    const auto is_table = [](std::string_view segment) { return segment[0] == '\xC4'; };
    return bytes.starts_with("\xFF\xD8") && std::ranges::none_of(jpeg_segments(bytes), is_table);
}

void check_png_sums(std::string_view bytes) {
    for (const std::string_view chunk : png_chunks(bytes)) {
        const std::size_t length = chunk.size() - 4;
        const bool is_needed = chunk[0] >= 'A' && chunk[0] <= 'Z';
        if (is_needed && crc32_z(0, unsigned_data(chunk), length) != word_at(chunk, length, true)) {
            throw InputError(fmt::format("the image is damaged: its {} chunk fails its checksum",
                                         chunk.substr(0, 4)));
        }
    }
}

}  // namespace convscope
