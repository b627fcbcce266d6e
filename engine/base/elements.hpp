// The number formats in which files store tensors.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "engine/base/tensor.hpp"

namespace convscope {

enum class ElementKind : std::uint8_t { Float, Signed, Unsigned };

struct ElementType {
    ElementKind kind = ElementKind::Float;
    int bytes = 4;
    std::endian order = std::endian::little;

    bool is_half() const { return kind == ElementKind::Float && bytes == 2; }
};

/// A tensor as read from a file.
struct StoredTensor {
    Tensor tensor;
    bool was_half = false;
    int place = 0;  ///< Among the arrays of its file.  ///< It has only float16's precision.
};

/// Throws an InputError if the format is unknown or `bytes` has the wrong length for `shape`.
Tensor decode_elements(std::string_view bytes, ElementType type, const Shape& shape);

float half_to_float(std::uint16_t bits);

}  // namespace convscope
