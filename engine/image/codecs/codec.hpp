#pragma once

#include <optional>
#include <string_view>

#include "engine/base/files.hpp"
#include "engine/image/image.hpp"
#include "engine/image/sample_range.hpp"
#include "engine/io/mark.hpp"

namespace convscope {

/// The picture that a viewer shows: upright, and with transparency filled in. The format is told
/// from the content. Throws an InputError that names the cause.
///
/// `range` serves a picture of more than eight bits that states none. Where it is needed and not
/// given, the error is an UnstatedRange, which names `file`.
Image decode_image(std::string_view bytes, const std::optional<SampleRange>& range = std::nullopt,
                   const Path& file = "picture");

Image read_image(const Path& file, const std::optional<SampleRange>& range = std::nullopt);
void write_png(const Path& file, const Image& image, FileKind kind = FileKind::Picture);

}  // namespace convscope
