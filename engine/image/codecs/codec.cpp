#include "engine/image/codecs/codec.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <png.h>
#include <stb_image.h>

#include "engine/base/errors.hpp"
#include "engine/image/codecs/format.hpp"
#include "engine/image/codecs/idx_pictures.hpp"
#include "engine/image/codecs/metadata.hpp"
#include "engine/image/transform.hpp"

namespace convscope {
namespace {

/// Feeds stb_image, and notices if it wants bytes that are not there: left to itself, it fills the
/// rest of most truncated files with zeros and reports success.
struct Source {
    std::string_view rest;
    const char* buffer = nullptr;  ///< stb's own, which it tops up whether it needs it all or not.
    bool ran_out = false;

    static int read(void* self, char* to, int wanted) {
        auto& source = *static_cast<Source*>(self);
        const auto count = static_cast<int>(source.rest.copy(to, wanted));
        source.rest.remove_prefix(count);
        if (!source.buffer) {
            // stb reads its first buffer again to test each format, so it must not be refilled.
            source.buffer = to;
            std::fill(to + count, to + wanted, '\0');
            return wanted;
        }
        if (count < (to == source.buffer ? 1 : wanted)) source.ran_out = true;
        return count;
    }
    static void skip(void* self, int count) {
        auto& rest = static_cast<Source*>(self)->rest;
        rest.remove_prefix(std::min<std::size_t>(std::max(count, 0), rest.size()));
    }
    static int at_end(void* self) { return static_cast<Source*>(self)->rest.empty() ? 1 : 0; }
};

void check_header(std::string_view bytes) {
    int width = 0;
    int height = 0;
    if (stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()),
                              static_cast<int>(bytes.size()), &width, &height, nullptr) == 0) {
        const bool starts_well = bytes.starts_with("\xFF\xD8") || bytes.starts_with("\x89PNG");
        throw InputError(starts_well
                             ? "the image is truncated or damaged"
                             : "this is not a PNG, JPEG or any other picture that convscope reads");
    }
    // A BMP that is stored top row first reports a negative height.
    check_pixel_count(width, std::abs(std::int64_t{height}));
}

template <class Sample>
RawImage load(std::string_view bytes,
              Sample* (*loader)(const stbi_io_callbacks*, void*, int*, int*, int*, int),
              double full_scale) {
    Source source{bytes};
    const stbi_io_callbacks callbacks{Source::read, Source::skip, Source::at_end};
    RawImage raw{.full_scale = full_scale};
    const std::unique_ptr<Sample, void (*)(void*)> decoded(
        loader(&callbacks, &source, &raw.width, &raw.height, &raw.channels, 0), stbi_image_free);
    if (source.ran_out) throw InputError("the image is truncated");
    if (!decoded) {
        const char* reason = stbi_failure_reason();
        throw InputError(
            fmt::format("the image is truncated or damaged ({})", reason ? reason : "?"));
    }
    const std::size_t count = std::size_t{1} * raw.width * raw.height * raw.channels;
    raw.samples = std::vector<Sample>(decoded.get(), decoded.get() + count);
    return raw;
}

RawImage decode_with_stb(std::string_view bytes) {
    check_header(bytes);
    check_png_sums(bytes);
    const auto* data = reinterpret_cast<const stbi_uc*>(bytes.data());
    const auto size = static_cast<int>(bytes.size());
    if (stbi_is_hdr_from_memory(data, size) != 0) return load(bytes, stbi_loadf_from_callbacks, 1);
    if (stbi_is_16_bit_from_memory(data, size) != 0)
        return load(bytes, stbi_load_16_from_callbacks, 65535);
    return load(bytes, stbi_load_from_callbacks, 255);
}

RawImage decode_raw(std::string_view bytes) {
    if (const auto other = other_format(bytes)) return decode_other(bytes, *other);
    if (!bytes.starts_with("\xFF\xD8")) return decode_with_stb(bytes);
    // Given no tables, stb_image uses whatever is in their memory.
    if (lacks_huffman_tables(bytes)) {
        if (has_fallback_decoder()) return decode_other(bytes, kIrregularJpeg);
        throw InputError(
            "the JPEG is truncated or has no Huffman tables, which only ImageMagick supplies");
    }
    try {
        return decode_with_stb(bytes);
    } catch (const InputError&) {
        if (!has_fallback_decoder()) throw;
        return decode_other(bytes, kIrregularJpeg);
    }
}

}  // namespace

Image decode_image(std::string_view bytes, const std::optional<SampleRange>& range,
                   const Path& file) {
    RawImage raw = decode_raw(bytes);
    const int orientation = raw.orientation.value_or(exif_orientation(bytes));
    return upright(to_image(std::move(raw), range, file), orientation);
}

Image read_image(const Path& file, const std::optional<SampleRange>& range) {
    if (std::optional<Image> picture = read_idx_picture(file)) return std::move(*picture);
    return naming_file(file, [&] { return decode_image(read_file(file), range, file); });
}

std::string encode_png(const Image& image, bool is_quick, std::span<const std::uint8_t> palette) {
    png_image png{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(image.width),
                  .height = static_cast<png_uint_32>(image.height),
                  .format = image.channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY,
                  .flags = is_quick ? PNG_IMAGE_FLAG_FAST : 0U};
    if (image.channels == 4) png.format = PNG_FORMAT_RGBA;
    if (!palette.empty()) {
        png.format = PNG_FORMAT_RGB_COLORMAP;
        png.colormap_entries = palette.size() / 3;
    }
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.samples.data(), 0,
                                  palette.data()) == 0)
        throw InputError("the picture cannot be encoded");
    bytes.resize(size);
    return bytes;
}

void write_png(const Path& file, const Image& image, FileKind kind,
               std::span<const std::uint8_t> palette) {
    // Explanations come by the thousand, and encoding would take longer than making them.
    std::string bytes =
        naming_file(file, [&] { return encode_png(image, kind == FileKind::Picture, palette); });
    write_file(file, with_mark(std::move(bytes), kind));
}

}  // namespace convscope
