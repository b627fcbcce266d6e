#include "engine/image/codecs/heif.hpp"

#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#include <fmt/core.h>
#include <libheif/heif.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

template <class Sample>
std::vector<Sample> samples_of(const heif_image* decoded, const RawImage& image) {
    int pitch = 0;
    const std::uint8_t* row =
        heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &pitch);
    const std::size_t length = std::size_t{1} * image.width * image.channels;
    std::vector<Sample> samples(length * image.height);
    for (int y = 0; y < image.height; ++y, row += pitch)
        std::memcpy(&samples[y * length], row, length * sizeof(Sample));
    return samples;
}

}  // namespace

RawImage decode_heif(std::string_view bytes, const OtherFormat& format) {
    static std::once_flag started;
    std::call_once(started, heif_init, nullptr);
    const auto check = [&](const heif_error& error) {
        if (error.code == heif_error_Ok) return;
        const bool lacks = error.code == heif_error_Unsupported_feature ||
                           error.code == heif_error_Plugin_loading_error;
        throw InputError(
            fmt::format("the {} image {} ({})", format.name,
                        lacks ? "needs more than this libheif has" : "is truncated or damaged",
                        trimmed(error.message)));
    };
    const std::unique_ptr<heif_context, void (*)(heif_context*)> file(heif_context_alloc(),
                                                                      heif_context_free);
    check(heif_context_read_from_memory_without_copy(file.get(), bytes.data(), bytes.size(),
                                                     nullptr));
    heif_image_handle* primary = nullptr;
    check(heif_context_get_primary_image_handle(file.get(), &primary));
    const std::unique_ptr<heif_image_handle, void (*)(const heif_image_handle*)> handle(
        primary, heif_image_handle_release);
    check_pixel_count(heif_image_handle_get_width(primary), heif_image_handle_get_height(primary));

    // libheif applies the orientation itself, so the picture comes out upright.
    const bool has_alpha = heif_image_handle_has_alpha_channel(primary) != 0;
    const bool is_deep = heif_image_handle_get_luma_bits_per_pixel(primary) > 8;
    const heif_chroma bytes_layout =
        has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    const heif_chroma deep_layout =
        has_alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE;
    heif_image* decoded = nullptr;
    check(heif_decode_image(primary, &decoded, heif_colorspace_RGB,
                            is_deep ? deep_layout : bytes_layout, nullptr));
    const std::unique_ptr<heif_image, void (*)(const heif_image*)> owner(decoded,
                                                                         heif_image_release);
    RawImage image{
        .width = heif_image_get_width(decoded, heif_channel_interleaved),
        .height = heif_image_get_height(decoded, heif_channel_interleaved),
        .channels = has_alpha ? 4 : 3,
        .is_premultiplied = has_alpha && heif_image_handle_is_premultiplied_alpha(primary) != 0};
    if (is_deep) {
        image.samples = samples_of<std::uint16_t>(decoded, image);
        image.full_scale =
            (1 << heif_image_get_bits_per_pixel_range(decoded, heif_channel_interleaved)) - 1;
        image.stated_range = {0, image.full_scale};
    } else {
        image.samples = samples_of<std::uint8_t>(decoded, image);
    }
    return image;
}

}  // namespace convscope
