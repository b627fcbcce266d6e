// The fallback decoder. The coder is always named, so ImageMagick never picks one of its own from
// the content: some of those run scripts or read other files.
#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#if __has_include(<MagickCore/MagickCore.h>)
#include <MagickCore/MagickCore.h>
#else
#include <magick/MagickCore.h>
#endif
#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/on_demand.hpp"
#include "engine/image/codecs/format.hpp"
#include "engine/image/codecs/heif.hpp"
#include "engine/image/codecs/tiff.hpp"

namespace convscope {
namespace {

using Frames = std::unique_ptr<::Image, ::Image* (*)(::Image*)>;

/// ImageMagick's limits cover the whole process, so a decode waits until its pixels fit beside
/// those of the others. One that is too large for that runs alone.
class Turn {
public:
    explicit Turn(const ::Image& header) : bytes_(kBytesPerPixel * header.columns * header.rows) {
        const MagickSizeType limit = GetMagickResourceLimit(MemoryResource);
        Queue& all = queue();
        std::unique_lock lock(all.mutex);
        all.changed.wait(lock, [&] { return all.bytes == 0 || all.bytes + bytes_ <= limit; });
        all.bytes += bytes_;
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
        Queue& all = queue();
        const std::scoped_lock lock(all.mutex);
        all.bytes -= bytes_;
        all.changed.notify_all();
    }

private:
    static constexpr MagickSizeType kBytesPerPixel = 5 * sizeof(Quantum);  // CMYK and alpha.

    struct Queue {
        std::mutex mutex;
        std::condition_variable changed;
        MagickSizeType bytes = 0;
    };
    static Queue& queue() {
        static Queue all;
        return all;
    }

    MagickSizeType bytes_;
};

/// The warnings and errors that ImageMagick raised while it read one file.
class Complaints {
public:
    explicit Complaints(const OtherFormat& format) : format_(format) {}

    ExceptionInfo* get() const { return all_.get(); }

    /// To libjpeg, missing or garbled data is only a warning, and it makes up the rest.
    void check(bool has_worked) const {
        auto* list = static_cast<LinkedListInfo*>(all_->exceptions);
        for (std::size_t i = 0; i < GetNumberOfElementsInLinkedList(list); ++i) {
            const auto& one = *static_cast<const ExceptionInfo*>(GetValueFromLinkedList(list, i));
            const std::string_view text = one.reason ? one.reason : "";
            const bool has_lost_data =
                has(text, "remature end") ||
                (has(text, "Corrupt JPEG data") && !has(text, "extraneous bytes"));
            if (one.severity >= ErrorException || has_lost_data) refuse(one.severity, text);
        }
        if (!has_worked) refuse(all_->severity, all_->reason ? all_->reason : "?");
    }

private:
    static bool has(std::string_view text, std::string_view words) {
        return text.find(words) != std::string_view::npos;
    }

    [[noreturn]] void refuse(ExceptionType severity, std::string_view text) const {
        const std::string_view reason = text.substr(0, std::min(text.find(" `"), text.find(" @")));
        const bool is_declined = severity == MissingDelegateError || severity == PolicyError ||
                                 severity == CacheError || severity == ResourceLimitError ||
                                 has(reason, "limit") || has(reason, "Unsupported JPEG");
        if (is_declined)
            throw InputError(
                fmt::format("ImageMagick cannot read this {} here ({})", format_.name, reason));
        throw InputError(
            fmt::format("the {} image is truncated or damaged ({})", format_.name, reason));
    }

    OtherFormat format_;
    std::unique_ptr<ExceptionInfo, ExceptionInfo* (*)(ExceptionInfo*)> all_{AcquireExceptionInfo(),
                                                                            DestroyExceptionInfo};
};

Frames first_frame(std::string_view bytes, const OtherFormat& format, decltype(BlobToImage)* read) {
    const std::unique_ptr<ImageInfo, ImageInfo* (*)(ImageInfo*)> info(AcquireImageInfo(),
                                                                      DestroyImageInfo);
    CopyMagickString(info->filename, fmt::format("{}:picture[0]", format.coder).c_str(),
                     sizeof info->filename);
    CopyMagickString(info->magick, format.coder, sizeof info->magick);
    const Complaints complaints(format);
    Frames frames(read(info.get(), bytes.data(), bytes.size(), complaints.get()), DestroyImageList);
    complaints.check(frames != nullptr);
#if MagickLibVersion < 0x700
    InheritException(complaints.get(), &frames->exception);
    complaints.check(true);
#endif
    return frames;
}

/// Converts the frame to grey or sRGB, and returns whether it has alpha.
bool make_grey_or_rgb(::Image& frame, [[maybe_unused]] const Complaints& complaints) {
    const bool is_other = frame.colorspace != GRAYColorspace;
#if MagickLibVersion < 0x700
    if (is_other) TransformImageColorspace(&frame, sRGBColorspace);
    return frame.matte == MagickTrue;
#else
    if (is_other) TransformImageColorspace(&frame, sRGBColorspace, complaints.get());
    return frame.alpha_trait != UndefinedPixelTrait;
#endif
}

void require(SystemLibrary library, std::string_view title, const OtherFormat& format) {
    if (const std::optional<std::string>& complaint = why_lacking(library)) {
        throw InputError(
            fmt::format("{} needs {}; install it, or convert the picture to PNG or JPEG ({})",
                        format.name, title, *complaint));
    }
}

/// The samples are 8-bit, or 16-bit if the file has more than 8 bits or `is_deep` is set.
RawImage decode_with_magick(std::string_view bytes, const OtherFormat& format, bool may_have_alpha,
                            bool is_deep = false) {
    require(SystemLibrary::Magick, "ImageMagick", format);
    static std::once_flag started;
    std::call_once(started, MagickCoreGenesis, nullptr, MagickFalse);
    const Frames header = first_frame(bytes, format, PingBlob);
    check_pixel_count(header->columns, header->rows);

    const Turn turn(*header);
    const Frames frame = first_frame(bytes, format, BlobToImage);
    const Complaints complaints(format);
    const bool has_alpha = make_grey_or_rgb(*frame, complaints) && may_have_alpha;
    const std::string channels =
        std::string(frame->colorspace == GRAYColorspace ? "R" : "RGB") + (has_alpha ? "A" : "");
    RawImage image{.width = static_cast<int>(frame->columns),
                   .height = static_cast<int>(frame->rows),
                   .channels = static_cast<int>(channels.size())};
    if (frame->orientation > TopLeftOrientation) image.orientation = frame->orientation;
    const auto read_as = [&](auto samples, StorageType type) {
        samples.resize(channels.size() * frame->columns * frame->rows);
        complaints.check(ExportImagePixels(frame.get(), 0, 0, frame->columns, frame->rows,
                                           channels.c_str(), type, samples.data(),
                                           complaints.get()) == MagickTrue);
        image.samples = std::move(samples);
    };
    if (is_deep || frame->depth > 8) {
        read_as(std::vector<std::uint16_t>(), ShortPixel);
        image.full_scale = 65535;
    } else {
        read_as(std::vector<std::uint8_t>(), CharPixel);
    }
    return image;
}

/// ImageMagick takes a maximum that needs just 8 or 16 bits for 255 or 65535. So it is always told
/// one of those, and gives the samples as they are stored.
RawImage decode_pnm(std::string_view bytes, const OtherFormat& format, const StoredLevels& levels) {
    std::string whole(bytes);
    whole.replace(levels.word.data() - bytes.data(), levels.word.size(),
                  levels.largest > 255 ? "65535" : "255");
    RawImage image = decode_with_magick(whole, format, true);
    if (auto* samples = std::get_if<std::vector<std::uint8_t>>(&image.samples)) {
        for (std::uint8_t& sample : *samples)
            sample = std::min((255 * sample + levels.largest / 2) / levels.largest, 255);
    } else if (levels.largest != 65535) {
        image.full_scale = levels.largest;
        image.stated_range = {0, image.full_scale};
    }
    return image;
}

/// ImageMagick stretches the samples to 16 bits, and shifts signed ones; this undoes both.
RawImage decode_deep_jpeg_2000(std::string_view bytes, const OtherFormat& format,
                               const StoredLevels& levels) {
    RawImage image = decode_with_magick(bytes, format, true, true);
    const int middle = levels.is_signed ? (levels.largest + 1) / 2 : 0;
    const auto& stretched = std::get<std::vector<std::uint16_t>>(image.samples);
    std::vector<float> stored(stretched.size());
    std::ranges::transform(stretched, stored.begin(), [&](int sample) {
        return std::round(sample / 65535.0 * levels.largest) - middle;
    });
    image.samples = std::move(stored);
    image.full_scale = levels.largest - middle;
    image.is_signed_integer = levels.is_signed;
    if (!levels.is_signed && levels.largest != 65535) image.stated_range = {0, image.full_scale};
    return image;
}

}  // namespace

RawImage decode_other(std::string_view bytes, const OtherFormat& format) {
    if (format.coder == nullptr) {
        require(SystemLibrary::Heif, "libheif", format);
        return decode_heif(bytes, format);
    }
    if (format.name == "TIFF") {
        require(SystemLibrary::Tiff, "libtiff", format);
        TiffReading tiff = read_tiff(bytes);
        if (tiff.image) return std::move(*tiff.image);
        RawImage image = decode_with_magick(bytes, format, tiff.has_alpha);
        image.stated_range = {0, image.full_scale};  // They are colours by now, and not samples.
        return image;
    }
    const StoredLevels levels = stored_levels(bytes).value_or(StoredLevels{});
    if (!levels.word.empty() && levels.largest > 1) return decode_pnm(bytes, format, levels);
    if (levels.largest > 255 || levels.is_signed)
        return decode_deep_jpeg_2000(bytes, format, levels);
    return decode_with_magick(bytes, format, true);
}

bool has_fallback_decoder() {
    return !why_lacking(SystemLibrary::Magick);
}

}  // namespace convscope
