#include "engine/image/codecs/tiff.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <tiffio.h>

#include "engine/base/elements.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/memory.hpp"
#include "engine/image/codecs/format.hpp"
#include "engine/image/codecs/metadata.hpp"

namespace convscope {
namespace {

/// The first page of a TIFF in memory.
class TiffFile {
public:
    explicit TiffFile(std::string_view bytes) : bytes_(bytes) {
        const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
            TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
        TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note, &errors_);
        TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note, &warnings_);
        tiff_.reset(TIFFClientOpenExt(
            "picture", "rm", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; },
            seek, [](thandle_t) { return 0; },
            [](thandle_t self) -> toff_t { return static_cast<TiffFile*>(self)->bytes_.size(); },
            nullptr, nullptr, options.get()));
        if (!tiff_) refuse();
        errors_.clear();  // About tags that it has passed over.
    }
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;

    TIFF* get() const { return tiff_.get(); }

    template <class Value>
    std::optional<Value> tag(ttag_t name) const {
        Value value{};
        return TIFFGetField(get(), name, &value) == 1 ? std::optional(value) : std::nullopt;
    }

    [[noreturn]] void refuse() const {
        const std::string& said = errors_.empty() ? warnings_ : errors_;
        throw InputError(fmt::format("the TIFF image is truncated or damaged ({})",
                                     said.substr(0, said.find('\n'))));
    }

    /// Reads the strip or tile that starts at that pixel. Some codecs fill in missing data and only
    /// warn.
    void read_block(std::uint32_t left, std::uint32_t top, int plane,
                    std::vector<std::uint8_t>& block, tmsize_t size) {
        warnings_.clear();
        const tmsize_t got =
            TIFFIsTiled(get()) != 0
                ? TIFFReadEncodedTile(get(), TIFFComputeTile(get(), left, top, 0, plane),
                                      block.data(), size)
                : TIFFReadEncodedStrip(get(), TIFFComputeStrip(get(), top, plane), block.data(),
                                       size);
        if (got != size || !errors_.empty() || has_warned("remature") || has_warned("Corrupt")) {
            refuse();
        }
    }

private:
    bool has_warned(std::string_view words) const {
        return warnings_.find(words) != std::string::npos;
    }

    static int note(TIFF* /*tiff*/, void* messages, const char* /*module*/, const char* format,
                    va_list arguments) {
        std::array<char, 256> line{};
        if (std::vsnprintf(line.data(), line.size(), format, arguments) > 0)
            static_cast<std::string*>(messages)->append(line.data()).push_back('\n');
        return 1;
    }
    static tmsize_t read(thandle_t self, void* to, tmsize_t size) {
        auto& file = *static_cast<TiffFile*>(self);
        if (file.position_ >= file.bytes_.size()) return 0;
        const std::size_t count = file.bytes_.copy(static_cast<char*>(to), size, file.position_);
        file.position_ += count;
        return static_cast<tmsize_t>(count);
    }
    static toff_t seek(thandle_t self, toff_t offset, int whence) {
        auto& file = *static_cast<TiffFile*>(self);
        if (whence == SEEK_CUR) offset += file.position_;
        if (whence == SEEK_END) offset += file.bytes_.size();
        return file.position_ = offset;
    }

    std::string_view bytes_;
    toff_t position_ = 0;
    std::string errors_;
    std::string warnings_;
    std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

struct Layout {
    int bits = 1;
    int format = SAMPLEFORMAT_UINT;
    int bands = 1;
    bool is_planar = false;
    std::vector<int> wanted;  ///< The band of each channel.
};

template <class Value>
Value load(const std::uint8_t* row, std::size_t index) {
    Value value{};
    std::memcpy(&value, row + index * sizeof value, sizeof value);
    return value;
}

/// libtiff has put whole bytes in the machine's order; other widths are packed, high bit first.
std::uint64_t bits_at(const std::uint8_t* row, std::size_t index, int bits) {
    static_assert(std::endian::native == std::endian::little);
    if (bits == 8) return row[index];
    if (bits == 16) return load<std::uint16_t>(row, index);
    if (bits == 24) return load<std::uint16_t>(row + 3 * index, 0) | row[3 * index + 2] << 16;
    if (bits == 32) return load<std::uint32_t>(row, index);
    if (bits == 64) return load<std::uint64_t>(row, index);
    std::uint64_t value = 0;
    for (std::size_t bit = index * bits; bit < (index + 1) * bits; ++bit)
        value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    return value;
}

double number_at(const std::uint8_t* row, std::size_t index, const Layout& layout) {
    const std::uint64_t bits = bits_at(row, index, layout.bits);
    if (layout.format == SAMPLEFORMAT_IEEEFP) {
        if (layout.bits == 16) return half_to_float(bits);
        return layout.bits == 32 ? load<float>(row, index) : load<double>(row, index);
    }
    if (layout.format != SAMPLEFORMAT_INT) return static_cast<double>(bits);
    const int spare = 64 - layout.bits;
    return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
}

/// `convert(row, index)` gives one sample of a decoded row.
template <class Sample, class Convert>
std::vector<Sample> read_samples(TiffFile& file, const Layout& layout, const RawImage& raw,
                                 Convert convert) {
    const bool is_tiled = TIFFIsTiled(file.get()) != 0;
    const std::int64_t block_width = file.tag<std::uint32_t>(TIFFTAG_TILEWIDTH).value_or(raw.width);
    const std::int64_t block_height =
        is_tiled
            ? file.tag<std::uint32_t>(TIFFTAG_TILELENGTH).value_or(0)
            : std::min<std::int64_t>(
                  file.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP).value_or(raw.height), raw.height);
    check_pixel_count(block_width, block_height);
    const int step = layout.is_planar ? 1 : layout.bands;
    const std::int64_t pitch = (block_width * step * layout.bits + 7) / 8;
    const std::size_t count = std::size_t{1} * raw.width * raw.height * raw.channels;
    if (pitch * block_height > std::int64_t{32} * kLargestImagePixels) file.refuse();
    require_memory(count * sizeof(Sample) + pitch * block_height);
    std::vector<Sample> samples(count);
    std::vector<std::uint8_t> block(pitch * block_height);

    const auto read_block_at = [&](std::int64_t left, std::int64_t top) {
        const std::int64_t rows = std::min(block_height, raw.height - top);
        const std::int64_t columns = std::min(block_width, raw.width - left);
        const tmsize_t size = pitch * (is_tiled ? block_height : rows);
        for (int channel = 0; channel < raw.channels; ++channel) {
            const int band = layout.wanted[channel];
            const int plane = layout.is_planar ? band : 0;
            if (layout.is_planar || channel == 0) file.read_block(left, top, plane, block, size);
            for (std::int64_t y = 0; y < rows; ++y) {
                Sample* to = &samples[((top + y) * raw.width + left) * raw.channels + channel];
                for (std::int64_t x = 0; x < columns; ++x)
                    to[x * raw.channels] = convert(&block[y * pitch], x * step + band - plane);
            }
        }
    };
    for (std::int64_t top = 0; top < raw.height; top += block_height) {
        for (std::int64_t left = 0; left < raw.width; left += block_width) read_block_at(left, top);
    }
    return samples;
}

/// Reads the samples into the narrowest type that holds them exactly.
void fill_samples(TiffFile& file, const Layout& layout, RawImage& raw) {
    const int bits = layout.bits;
    const bool is_float = layout.format == SAMPLEFORMAT_IEEEFP;
    raw.is_signed_integer = layout.format == SAMPLEFORMAT_INT;
    const bool is_unsigned =
        layout.format == SAMPLEFORMAT_UINT || layout.format == SAMPLEFORMAT_VOID;
    const bool is_known = is_float ? bits == 16 || bits == 32 || bits == 64
                                   : (is_unsigned || raw.is_signed_integer) &&
                                         (bits == 64 || (bits >= 1 && bits <= 32));
    if (!is_known) throw InputError("the TIFF's samples are of a type that is not supported");
    raw.full_scale = is_float ? 1 : std::exp2(bits - (is_unsigned ? 0 : 1)) - 1;

    using Row = const std::uint8_t*;
    const auto number = [&](Row row, std::size_t i) { return number_at(row, i, layout); };
    if (is_unsigned && bits == 8) {
        raw.samples = read_samples<std::uint8_t>(file, layout, raw, load<std::uint8_t>);
    } else if (is_unsigned && bits < 8) {
        const int largest = (1 << bits) - 1;
        raw.samples = read_samples<std::uint8_t>(file, layout, raw, [&](Row row, std::size_t i) {
            return (bits_at(row, i, bits) * 255 + largest / 2) / largest;
        });
        raw.full_scale = 255;
    } else if (is_unsigned && bits <= 16) {
        raw.samples = read_samples<std::uint16_t>(
            file, layout, raw, [&](Row row, std::size_t i) { return bits_at(row, i, bits); });
    } else if (bits <= (is_float ? 32 : 24)) {
        raw.samples = read_samples<float>(file, layout, raw, number);
    } else {
        raw.samples = read_samples<double>(file, layout, raw, number);
    }
}

/// The range in the tags. An unsigned type's full range is ignored, as writers give it by default.
std::optional<SampleRange> stated_range(const TiffFile& file, const Layout& layout,
                                        const RawImage& raw) {
    const SampleRange whole{0, raw.full_scale};
    SampleRange range = whole;
    if (const auto high = file.tag<double>(TIFFTAG_SMAXSAMPLEVALUE)) {
        range = {file.tag<double>(TIFFTAG_SMINSAMPLEVALUE).value_or(0), *high};
    } else if (const auto largest = file.tag<std::uint16_t>(TIFFTAG_MAXSAMPLEVALUE)) {
        range = {1.0 * file.tag<std::uint16_t>(TIFFTAG_MINSAMPLEVALUE).value_or(0), 1.0 * *largest};
    }
    const bool is_packed = layout.bits % 8 != 0 && !raw.is_signed_integer;
    const bool is_usable = std::isfinite(range.high - range.low) && (range != whole || is_packed);
    return is_usable ? std::optional(range) : std::nullopt;
}

std::optional<int> orientation_of(const TiffFile& file) {
    if (const auto stated = file.tag<std::uint16_t>(TIFFTAG_ORIENTATION)) return *stated;
    std::uint32_t size = 0;
    const char* packet = nullptr;
    if (TIFFGetField(file.get(), TIFFTAG_XMLPACKET, &size, &packet) != 1) return std::nullopt;
    return xmp_orientation({packet, size});
}

struct Alpha {
    int band = 0;
    bool is_premultiplied = false;
};

std::optional<Alpha> find_alpha(const TiffFile& file, int photometric, int bands) {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    if (TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds) != 1) {
        // OpenCV writes RGBA without the tag.
        if (photometric == PHOTOMETRIC_RGB && bands == 4) return Alpha{3};
    }
    for (std::uint16_t i = 0; i < count; ++i) {
        if (kinds[i] != EXTRASAMPLE_UNSPECIFIED)
            return Alpha{bands - count + i, kinds[i] == EXTRASAMPLE_ASSOCALPHA};
    }
    return std::nullopt;
}

}  // namespace

TiffReading read_tiff(std::string_view bytes) {
    TiffFile file(bytes);
    const auto number = [&](ttag_t name, int otherwise) -> int {
        return file.tag<std::uint16_t>(name).value_or(otherwise);
    };
    Layout layout{number(TIFFTAG_BITSPERSAMPLE, 1), number(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
                  number(TIFFTAG_SAMPLESPERPIXEL, 1),
                  number(TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE};
    const int compression = number(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    int photometric =
        number(TIFFTAG_PHOTOMETRIC, layout.bands < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    if (TIFFIsCODECConfigured(compression) == 0)
        throw InputError(fmt::format("libtiff lacks this TIFF's compression, {}", compression));
    if (photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG && !layout.is_planar) {
        TIFFSetField(file.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        photometric = PHOTOMETRIC_RGB;
    }
    const std::optional<Alpha> alpha = find_alpha(file, photometric, layout.bands);
    if (photometric > PHOTOMETRIC_RGB || compression == COMPRESSION_OJPEG) {
        if (layout.format == SAMPLEFORMAT_IEEEFP || layout.format == SAMPLEFORMAT_INT)
            throw InputError("a TIFF of floats or signed integers must be grey or RGB");
        return {std::nullopt, alpha.has_value()};
    }

    layout.wanted = photometric == PHOTOMETRIC_RGB ? std::vector{0, 1, 2} : std::vector{0};
    if (alpha) layout.wanted.push_back(alpha->band);
    if (std::ssize(layout.wanted) > layout.bands)
        throw InputError("the TIFF image is damaged: it has too few bands");
    if (photometric != PHOTOMETRIC_RGB && layout.bands - (alpha ? 1 : 0) >= 3) {
        throw InputError(fmt::format(
            "the TIFF has {} bands, and does not say which are red, green and blue; save it as RGB "
            "or as one band, or give a .npy tensor",
            layout.bands));
    }
    const std::uint32_t width = file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH).value_or(0);
    const std::uint32_t height = file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH).value_or(0);
    check_pixel_count(width, height);
    RawImage raw{.width = static_cast<int>(width),
                 .height = static_cast<int>(height),
                 .channels = static_cast<int>(layout.wanted.size()),
                 .is_white_at_zero = photometric == PHOTOMETRIC_MINISWHITE,
                 .is_premultiplied = alpha && alpha->is_premultiplied,
                 .orientation = orientation_of(file)};
    fill_samples(file, layout, raw);
    raw.stated_range = stated_range(file, layout, raw);
    return {std::move(raw), alpha.has_value()};
}

}  // namespace convscope
