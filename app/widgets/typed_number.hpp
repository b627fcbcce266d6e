#pragma once

#include <optional>
#include <string_view>

namespace convscope::app {

/// The finite number that a person means by `text`. It may have a decimal comma, a typographic
/// minus, and after it a unit that the sliders show.
std::optional<float> parse_typed_number(std::string_view text);

}  // namespace convscope::app
