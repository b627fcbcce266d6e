// NumPy's format for one array.
#pragma once

#include <string>
#include <string_view>

#include "engine/base/elements.hpp"

namespace convscope {

bool is_npy(std::string_view bytes);

/// Takes floats, integers and booleans, of either byte order, in C or Fortran order.
StoredTensor decode_npy(std::string_view bytes);

std::string encode_npy(const Tensor& tensor);

}  // namespace convscope
