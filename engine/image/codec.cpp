#include "engine/image/codec.hpp"

#include <algorithm>
#include <memory>
#include <span>

#include <fmt/core.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include "engine/base/errors.hpp"
#include "engine/image/format.hpp"
#include "engine/image/metadata.hpp"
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

RawImage decode_with_stb(std::string_view bytes) {
    check_header(bytes);
    check_png_sums(bytes);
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
    const stbi_uc* samples = decoded.get();
    return {
        width, height, channels, {samples, samples + std::size_t{1} * width * height * channels}};
}

}  // namespace

Image decode_image(std::string_view bytes) {
    const std::optional<OtherFormat> other = other_format(bytes);
    RawImage raw = other ? decode_other(bytes, *other) : decode_with_stb(bytes);
    const int orientation = raw.orientation > 1 ? raw.orientation : exif_orientation(bytes);
    Image image = raw.channels % 2 == 0
                      ? without_alpha(raw.samples, raw.width, raw.height, raw.channels)
                      : Image{raw.width, raw.height, raw.channels, std::move(raw.samples)};
    return upright(std::move(image), orientation);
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
