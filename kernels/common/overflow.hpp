#pragma once

#include "kernels/common/scalar.hpp"

namespace convscope::kernels {

/// The least magnitude that rounds to infinity in float16.
constexpr float kHalfOverflow = 65520.0F;

CONVSCOPE_SCALAR float overflow_half(float value) {
    return std::abs(value) >= kHalfOverflow ? value * INFINITY : value;
}

/// Emulates float16 overflow in place: values out of range become infinite. It runs in run_each.
struct OverflowHalf {
    int size;
    float* values;

    CONVSCOPE_SCALAR int count() const { return size; }
    CONVSCOPE_SCALAR void operator()(int i) const { values[i] = overflow_half(values[i]); }
};

}  // namespace convscope::kernels
