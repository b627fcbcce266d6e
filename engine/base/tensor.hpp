#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <vector>

#include "engine/base/memory.hpp"

namespace convscope {

using Shape = std::vector<std::int64_t>;

/// 4 GiB of float32. Kernels index with an int, and need room above the largest index.
constexpr std::int64_t kLargestTensor = std::int64_t{1} << 30;

/// The number of values. Throws an InputError for a negative size or more than kLargestTensor.
std::int64_t element_count(const Shape& shape);

/// The strides of a contiguous row-major tensor, in values.
Shape strides_of(const Shape& shape);

/// Formats a shape as "1x96x55x55".
std::string format_shape(const Shape& shape);

/// An allocator that leaves values uninitialised, as zeroing 250 MB of weights slows the start.
template <class Value>
struct TensorAllocator {
    using value_type = Value;

    TensorAllocator() = default;
    template <class Other>
    explicit TensorAllocator(const TensorAllocator<Other>& /*other*/) {}

    Value* allocate(std::size_t count) {
        return static_cast<Value*>(allocate_aligned(count * sizeof(Value)));
    }
    void deallocate(Value* memory, std::size_t count) {
        free_aligned(memory, count * sizeof(Value));
    }
    void construct(Value* /*place*/) {}
    bool operator==(const TensorAllocator&) const = default;
};

using Floats = std::vector<float, TensorAllocator<float>>;

/// A contiguous row-major float32 tensor on the host.
struct Tensor {
    Shape shape;
    Floats values;

    /// Allocates a tensor without initialising its values.
    static Tensor with_shape(const Shape& shape) { return {shape, Floats(element_count(shape))}; }
};

/// Output axis `i` is input axis `order[i]`.
Tensor transposed(const Tensor& tensor, const Shape& order);

float largest_finite_magnitude(std::span<const float> values);

bool all_finite(std::span<const float> values);

}  // namespace convscope
