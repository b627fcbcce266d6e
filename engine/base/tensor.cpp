#include "engine/base/tensor.hpp"

#include <algorithm>
#include <new>
#include <numeric>

#include <fmt/format.h>
#include <sys/mman.h>

#include "engine/base/errors.hpp"

namespace convscope {
namespace {

Shape strides_of(const Shape& shape) {
    Shape strides(shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), std::int64_t{1},
                        std::multiplies{});
    return strides;
}

/// A tensor of `shape`, where a step along axis `i` moves `strides[i]` values in `source`.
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
    // Zeros are passed over, so that no product of some of an empty tensor's sizes overflows.
    std::int64_t count = 1;
    for (const std::int64_t size : shape) {
        if (size < 0) throw InputError(fmt::format("{} is not a shape", format_shape(shape)));
        if (size > kLargestTensor / count) {
            throw InputError(fmt::format("a tensor of {} is past the limit of {} values",
                                         format_shape(shape), kLargestTensor));
        }
        count *= std::max<std::int64_t>(size, 1);
    }
    return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

std::string format_shape(const Shape& shape) {
    return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

void* allocate_aligned(std::size_t bytes) {
    constexpr std::size_t kCacheLine = 64;
    constexpr std::size_t kHugePage = 2 << 20;
    const bool is_large = bytes >= 4 * kHugePage;
    void* memory = nullptr;
    if (posix_memalign(&memory, is_large ? kHugePage : kCacheLine, bytes) != 0) {
        throw std::bad_alloc();
    }
    if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

Tensor transposed(const Tensor& tensor, const Shape& order) {
    Shape axes(tensor.shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    if (!std::ranges::is_permutation(order, axes)) {
        throw InputError(fmt::format("({}) is no order for the axes of {}", fmt::join(order, ", "),
                                     format_shape(tensor.shape)));
    }
    const Shape old_strides = strides_of(tensor.shape);
    Shape shape;
    Shape strides;
    for (const std::int64_t axis : order) {
        shape.push_back(tensor.shape[axis]);
        strides.push_back(old_strides[axis]);
    }
    return gather(tensor.values, shape, strides);
}

Tensor broadcast(const Tensor& tensor, const Shape& shape) {
    const auto mismatch = [&] {
        return InputError(fmt::format("{} does not broadcast to {}", format_shape(tensor.shape),
                                      format_shape(shape)));
    };
    if (tensor.shape.size() > shape.size()) throw mismatch();
    Shape padded = tensor.shape;
    padded.insert(padded.begin(), shape.size() - padded.size(), 1);
    Shape strides = strides_of(padded);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (padded[axis] != 1 && padded[axis] != shape[axis]) throw mismatch();
        if (padded[axis] == 1) strides[axis] = 0;
    }
    return gather(tensor.values, shape, strides);
}

}  // namespace convscope
