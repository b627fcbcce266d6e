#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "engine/base/files.hpp"
#include "engine/image/image.hpp"
#include "engine/image/sample_range.hpp"
#include "engine/io/mark.hpp"

namespace convscope {

/// Decodes a picture as a viewer shows it: upright, and with transparency filled in. The format is
/// detected from the content. Throws an InputError that names the cause.
///
/// `range` is used for a picture of more than eight bits that states no range. If it is needed and
/// not given, the error is an UnstatedRange, which names `file`.
Image decode_image(std::string_view bytes, const std::optional<SampleRange>& range = std::nullopt,
                   const Path& file = "picture");

Image read_image(const Path& file, const std::optional<SampleRange>& range = std::nullopt);
/// `is_quick` gives a larger file sooner. With a `palette` of RGB triples, a grey image's samples
/// are indices into that.
std::string encode_png(const Image& image, bool is_quick = false,
                       std::span<const std::uint8_t> palette = {});
void write_png(const Path& file, const Image& image, FileKind kind = FileKind::Picture,
               std::span<const std::uint8_t> palette = {});

}  // namespace convscope
