#include "engine/image/metadata.hpp"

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

/// Each whole chunk: its type, its data, and its checksum.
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

std::string_view exif_chunk(std::string_view bytes) {
    for (const std::string_view chunk : png_chunks(bytes)) {
        if (chunk.starts_with("eXIf")) return chunk.substr(4, chunk.size() - 8);
    }
    for (std::size_t at = 12; bytes.starts_with("RIFF") && at + 8 <= bytes.size();) {
        const std::size_t length = word_at(bytes, at + 4, false);
        if (bytes.substr(at, 4) == "EXIF") return bytes.substr(at + 8, length);
        at += 8 + length + length % 2;
    }
    return {};
}

int orientation_in(std::string_view data) {
    const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
        exif_data_new_from_data(unsigned_data(data), data.size()), exif_data_unref);
    if (!exif) return 1;
    const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
    return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

}  // namespace

int exif_orientation(std::string_view bytes) {
    if (bytes.starts_with("\xFF\xD8")) return orientation_in(bytes);
    constexpr std::string_view kMark = "Exif\0\0"sv;
    const std::string_view chunk = exif_chunk(bytes);
    if (chunk.empty()) return 1;
    return orientation_in(std::string(chunk.starts_with(kMark) ? "" : kMark) += chunk);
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
