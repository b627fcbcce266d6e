#pragma once

#include <string>
#include <string_view>

namespace convscope {

/// Converts what Python's `str()` prints for lists, tuples and dicts of strings and numbers to
/// JSON. JSON passes unchanged, and anything else is left for the JSON parser to refuse.
std::string python_literal_as_json(std::string_view text);

}  // namespace convscope
