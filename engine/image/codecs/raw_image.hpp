// Converts the samples that a file stores to those that a viewer shows.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "engine/base/files.hpp"
#include "engine/image/image.hpp"
#include "engine/image/sample_range.hpp"

namespace convscope {

/// What a decoder gives: grey or RGB, perhaps followed by alpha, before it is turned upright.
struct RawImage {
    int width = 0;
    int height = 0;
    int channels = 0;
    /// 8-bit samples run from 0 to 255. The other types are "deep", and keep the file's values.
    std::variant<std::vector<std::uint8_t>, std::vector<std::uint16_t>, std::vector<float>,
                 std::vector<double>>
        samples;
    /// The largest value of the stored type, which is opaque in alpha; 1 for floats.
    double full_scale = 255;
    bool is_signed_integer = false;
    std::optional<SampleRange> stated_range;
    bool is_white_at_zero = false;
    bool is_premultiplied = false;
    std::optional<int> orientation;  ///< As in EXIF.
};

/// Scales the samples to 0..255 and fills in transparency. `given` is the range for a deep picture
/// that states none; without it, such a picture may throw an UnstatedRange that names `file`.
Image to_image(RawImage raw, const std::optional<SampleRange>& given, const Path& file);

}  // namespace convscope
