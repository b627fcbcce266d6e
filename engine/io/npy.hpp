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

/// The header for an array in C order. The first axis can grow without changing its length.
std::string npy_header(const Shape& shape, std::string_view type = "<f4");

/// A whole file with an array of Unicode strings.
std::string encode_npy_text(std::span<const std::string> texts);

}  // namespace convscope
