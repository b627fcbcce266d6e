// NumPy's format for one array.
#pragma once

#include <string>
#include <string_view>

#include "engine/base/elements.hpp"

namespace convscope {

bool is_npy(std::string_view bytes);

/// Decodes floats, integers and booleans, of either byte order, in C or Fortran order.
StoredTensor decode_npy(std::string_view bytes);

/// Whether the array is of strings, or of Python's objects.
bool holds_text(std::string_view bytes);

/// The header for float32 in C order. The first axis can grow without changing its length.
std::string npy_header(const Shape& shape);

}  // namespace convscope
