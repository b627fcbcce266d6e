#pragma once

#include <optional>
#include <string_view>

#include "engine/base/tensor.hpp"

namespace convscope {

/// Parses numbers separated by line ends, spaces, commas or semicolons. Returns none if the text
/// does not start like that, and throws an InputError that names the line if it goes wrong later.
std::optional<Floats> parse_number_list(std::string_view bytes);

}  // namespace convscope
