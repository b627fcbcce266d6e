// The fallback decoder. The coder is always named, so ImageMagick never picks one of its own from
// the content: some of those run scripts or read other files.
#include <memory>
#include <mutex>
#include <string>

#if __has_include(<MagickWand/MagickWand.h>)
#include <MagickWand/MagickWand.h>
#else
#include <wand/MagickWand.h>
#endif
#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/image/format.hpp"
#include "engine/image/heif.hpp"

namespace convscope {
namespace {

using Wand = std::unique_ptr<MagickWand, MagickWand* (*)(MagickWand*)>;
using BlobReader = MagickBooleanType (*)(MagickWand*, const void*, std::size_t);

[[noreturn]] void refuse(MagickWand* wand, const OtherFormat& format) {
    ExceptionType severity = UndefinedException;
    const std::unique_ptr<char, void* (*)(void*)> raw(MagickGetException(wand, &severity),
                                                      MagickRelinquishMemory);
    const std::string_view text = raw.get();
    const std::string_view reason = text.substr(0, std::min(text.find(" `"), text.find(" @")));
    const bool is_declined = severity == MissingDelegateError || severity == PolicyError ||
                             severity == CacheError || severity == ResourceLimitError ||
                             reason.find("limit") != std::string_view::npos;
    if (is_declined)
        throw InputError(
            fmt::format("ImageMagick cannot read this {} here ({})", format.name, reason));
    throw InputError(fmt::format("the {} image is truncated or damaged ({})", format.name, reason));
}

Wand first_frame(std::string_view bytes, const OtherFormat& format, BlobReader read) {
    Wand wand(NewMagickWand(), DestroyMagickWand);
    MagickSetFilename(wand.get(), fmt::format("{}:picture[0]", format.coder).c_str());
    MagickSetFormat(wand.get(), format.coder);
    const bool has_read = read(wand.get(), bytes.data(), bytes.size()) == MagickTrue;
    // A file that ends early is only a warning to it, and the rest of the picture is blank.
    const ExceptionType severity = MagickGetExceptionType(wand.get());
    if (!has_read || MagickGetNumberImages(wand.get()) == 0 || severity >= ErrorException)
        refuse(wand.get(), format);
    MagickSetFirstIterator(wand.get());
    return wand;
}

}  // namespace

RawImage decode_other(std::string_view bytes, const OtherFormat& format) {
    if (format.coder == nullptr) return decode_heif(bytes, format);
    static std::once_flag started;
    std::call_once(started, MagickWandGenesis);
    const Wand header = first_frame(bytes, format, MagickPingImageBlob);
    check_pixel_count(MagickGetImageWidth(header.get()), MagickGetImageHeight(header.get()));

    const Wand owner = first_frame(bytes, format, MagickReadImageBlob);
    MagickWand* wand = owner.get();
    const bool is_grey = MagickGetImageColorspace(wand) == GRAYColorspace;
    if (!is_grey) MagickTransformImageColorspace(wand, sRGBColorspace);
    const std::string channels = std::string(is_grey ? "R" : "RGB") +
                                 (MagickGetImageAlphaChannel(wand) == MagickTrue ? "A" : "");
    RawImage image{.width = static_cast<int>(MagickGetImageWidth(wand)),
                   .height = static_cast<int>(MagickGetImageHeight(wand)),
                   .channels = static_cast<int>(channels.size()),
                   .orientation = MagickGetImageOrientation(wand)};
    image.samples.resize(channels.size() * image.width * image.height);
    if (MagickExportImagePixels(wand, 0, 0, image.width, image.height, channels.c_str(), CharPixel,
                                image.samples.data()) == MagickFalse) {
        refuse(wand, format);
    }
    return image;
}

bool has_fallback_decoder() {
    return true;
}

}  // namespace convscope
