#include "engine/image/heif.hpp"

#include <memory>
#include <mutex>

#include <fmt/core.h>
#include <libheif/heif.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {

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

    // It comes out upright.
    const bool has_alpha = heif_image_handle_has_alpha_channel(primary) != 0;
    heif_image* decoded = nullptr;
    check(heif_decode_image(primary, &decoded, heif_colorspace_RGB,
                            has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB,
                            nullptr));
    const std::unique_ptr<heif_image, void (*)(const heif_image*)> owner(decoded,
                                                                         heif_image_release);
    RawImage image{heif_image_get_width(decoded, heif_channel_interleaved),
                   heif_image_get_height(decoded, heif_channel_interleaved), has_alpha ? 4 : 3};
    int pitch = 0;
    const std::uint8_t* row =
        heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &pitch);
    image.samples.reserve(std::size_t{1} * image.width * image.height * image.channels);
    for (int y = 0; y < image.height; ++y, row += pitch) {
        image.samples.insert(image.samples.end(), row, row + image.width * image.channels);
    }
    return image;
}

}  // namespace convscope
