// Paragraphs: their own line breaks, and those that wrap them.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace convscope::app {

/// As `printable`, but line breaks stay.
std::string printable_lines(std::string_view text);

/// The offsets at which a new line must start for none to be wider than `width`: after spaces, or
/// beside an ideograph but not inside its punctuation, or else wherever the room ends.
std::vector<std::size_t> line_breaks(std::string_view text, float width,
                                     const std::function<float(std::string_view)>& measure);

std::string with_breaks(std::string_view text, std::span<const std::size_t> breaks);

}  // namespace convscope::app
