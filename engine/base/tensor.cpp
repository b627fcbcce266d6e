#include "engine/base/tensor.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "engine/base/errors.hpp"

namespace convscope {
namespace {

/// Copies a strided view: a step along axis `i` of `shape` moves `strides[i]` values in `source`.
Tensor gather(const Floats& source, const Shape& shape, const Shape& strides) {
    Tensor result = Tensor::with_shape(shape);
    Shape position(shape.size());
    std::int64_t from = 0;
    for (float& value : result.values) {
        value = source[from];
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            from += strides[axis];
            if (++position[axis] < shape[axis]) break;
            from -= strides[axis] * shape[axis];
            position[axis] = 0;
        }
    }
    return result;
}

}  // namespace

std::int64_t element_count(const Shape& shape) {
    constexpr std::size_t kMostAxes = 32;
    if (shape.size() > kMostAxes) {
        throw LimitError(
            LimitError::Kind::Fixed,
            fmt::format("a tensor of {} axes is past the limit of {}", shape.size(), kMostAxes));
    }
    // Zeros are passed over, so that no product of some of an empty tensor's sizes overflows.
    std::int64_t count = 1;
    for (const std::int64_t size : shape) {
        if (size < 0) throw InputError(fmt::format("{} is not a shape", format_shape(shape)));
        if (size > kLargestTensor / count) {
            throw LimitError(LimitError::Kind::GrowsWithInput,
                             fmt::format("a tensor of {} is past the limit of {} values",
                                         format_shape(shape), kLargestTensor));
        }
        count *= std::max<std::int64_t>(size, 1);
    }
    return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

std::string format_shape(const Shape& shape) {
    return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

Shape strides_of(const Shape& shape) {
    Shape strides(shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), std::int64_t{1},
                        std::multiplies{});
    return strides;
}

Tensor transposed(const Tensor& tensor, const Shape& order) {
    const Shape old_strides = strides_of(tensor.shape);
    Shape shape;
    Shape strides;
    for (const std::int64_t axis : order) {
        shape.push_back(tensor.shape[axis]);
        strides.push_back(old_strides[axis]);
    }
    return gather(tensor.values, shape, strides);
}

float largest_finite_magnitude(std::span<const float> values) {
    float largest = 0;
    for (const float value : values) {
        if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    }
    return largest;
}

bool all_finite(std::span<const float> values) {
    int others = 0;  // Counted, with no early exit, so that the loop vectorises.
    for (const float value : values) {
        others += std::abs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
    }
    return others == 0;
}

}  // namespace convscope
