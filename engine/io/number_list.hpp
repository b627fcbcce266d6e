#pragma once

#include <optional>
#include <string_view>

#include "engine/base/tensor.hpp"

namespace convscope {

/// The numbers of a text file, parted by line ends, spaces, commas or semicolons. None if the file
/// does not start like one; an InputError that names the line if it goes wrong later.
std::optional<Floats> parse_number_list(std::string_view bytes);

}  // namespace convscope
