#include "engine/image/codec.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>

#include <fmt/core.h>
#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include "engine/base/errors.hpp"
#include "engine/image/transform.hpp"

namespace convscope {
namespace {

using namespace std::string_view_literals;

bool has_at(std::string_view bytes, std::size_t offset, std::string_view mark) {
    return bytes.size() > offset && bytes.substr(offset).starts_with(mark);
}

const stbi_uc* unsigned_data(std::string_view bytes) {
    return reinterpret_cast<const stbi_uc*>(bytes.data());
}

/// The name of a format that stb_image lacks or misreads.
std::optional<std::string_view> unsupported_format(std::string_view bytes) {
    if (has_at(bytes, 8, "WEBP")) return "WebP";
    if (has_at(bytes, 4, "ftyp")) return "HEIC, AVIF or MP4";
    if (bytes.starts_with("II*\0"sv) || bytes.starts_with("MM\0*"sv)) return "TIFF";
    if (bytes.starts_with("BM")) {
        if (has_at(bytes, 14, "\x0C\0\0\0"sv)) return "OS/2 BMP";
        if (has_at(bytes, 30, "\1\0\0\0"sv) || has_at(bytes, 30, "\2\0\0\0"sv)) return "RLE BMP";
    }
    if (bytes.size() > 2 && bytes[0] == 'P' && bytes[2] <= ' ') {
        if (bytes[1] >= '1' && bytes[1] <= '4') return "PBM or plain-text PNM";
        if (stbi_is_16_bit_from_memory(unsigned_data(bytes), static_cast<int>(bytes.size())) != 0) {
            return "16-bit PNM";
        }
    }
    return std::nullopt;
}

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
            // Every format's test reads the first fill again, so it must never be replaced.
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

/// Lays the picture on white, or on black if all that shows of it is light: a white digit on a
/// transparent ground must not vanish.
Image without_alpha(std::span<const stbi_uc> samples, int width, int height, int stored_channels) {
    constexpr int kLight = 200;
    const int colours = stored_channels - 1;
    bool is_all_light = true;
    bool has_alpha = false;  // Some programs write the channel, and leave it all zero.
    for (std::size_t i = 0; i < samples.size() && is_all_light; i += stored_channels) {
        has_alpha = has_alpha || samples[i + colours] > 0;
        const auto colour = samples.subspan(i, colours);
        is_all_light = samples[i + colours] < 128 || std::ranges::min(colour) >= kLight;
    }
    const int ground = is_all_light ? 0 : 255;
    Image image = Image::black(width, height, colours);
    auto out = image.samples.begin();
    for (std::size_t i = 0; i < samples.size(); i += stored_channels) {
        const int alpha = has_alpha ? samples[i + colours] : 255;
        for (const int colour : samples.subspan(i, colours)) {
            *out++ = (colour * alpha + ground * (255 - alpha) + 127) / 255;
        }
    }
    return image;
}

int exif_orientation(std::string_view bytes) {
    if (!bytes.starts_with("\xFF\xD8")) return 1;
    const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
        exif_data_new_from_data(unsigned_data(bytes), bytes.size()), exif_data_unref);
    if (!exif) return 1;
    const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
    return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

void check_header(std::string_view bytes) {
    if (const auto format = unsupported_format(bytes)) {
        throw InputError(fmt::format("{} is not supported; convert it to PNG or JPEG", *format));
    }
    int width = 0;
    int height = 0;
    if (stbi_info_from_memory(unsigned_data(bytes), static_cast<int>(bytes.size()), &width, &height,
                              nullptr) == 0) {
        const bool starts_well = bytes.starts_with("\xFF\xD8") || bytes.starts_with("\x89PNG");
        throw InputError(starts_well ? "the image is truncated or damaged"
                                     : "this is not a PNG, JPEG, BMP, GIF, PNM or TGA image");
    }
    // A BMP that is stored top row first reports a negative height.
    if (std::abs(std::int64_t{width} * height) > kLargestImagePixels) {
        throw InputError(fmt::format("{}x{} pixels is past the limit of {} megapixels", width,
                                     height, kLargestImagePixels / 1'000'000));
    }
}

}  // namespace

Image decode_image(std::string_view bytes) {
    check_header(bytes);
    Source source{bytes};
    const stbi_io_callbacks callbacks{Source::read, Source::skip, Source::at_end};
    int width = 0;
    int height = 0;
    int channels = 0;
    const std::unique_ptr<stbi_uc, void (*)(void*)> decoded(
        stbi_load_from_callbacks(&callbacks, &source, &width, &height, &channels, 0),
        stbi_image_free);
    if (source.ran_out) throw InputError("the image is truncated");
    if (!decoded) {
        const char* reason = stbi_failure_reason();
        throw InputError(
            fmt::format("the image is truncated or damaged ({})", reason ? reason : "?"));
    }
    if (width <= 0 || height <= 0) throw InputError("the image has no pixels");

    const std::span<const stbi_uc> samples(decoded.get(),
                                           std::size_t{1} * width * height * channels);
    Image image = channels % 2 == 0
                      ? without_alpha(samples, width, height, channels)
                      : Image{width, height, channels, {samples.begin(), samples.end()}};
    return upright(std::move(image), exif_orientation(bytes));
}

Image read_image(const Path& file) {
    return naming_file(file, [&] { return decode_image(read_file(file)); });
}

void write_png(const Path& file, const Image& image) {
    std::string bytes;
    const auto append = [](void* to, void* data, int size) {
        static_cast<std::string*>(to)->append(static_cast<const char*>(data), size);
    };
    if (stbi_write_png_to_func(append, &bytes, image.width, image.height, image.channels,
                               image.samples.data(), 0) == 0) {
        throw FileError(file, "the picture cannot be encoded");
    }
    write_file(file, bytes);
}

}  // namespace convscope
