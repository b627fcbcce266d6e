#include "engine/onnx/builder/shapes.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/onnx/builder/unsupported.hpp"

namespace convscope::onnx_import {

int resolve_axis(std::int64_t axis, std::size_t rank, bool may_be_end) {
    const auto axes = static_cast<std::int64_t>(rank);
    if (axis < -axes || axis > axes - (may_be_end ? 0 : 1)) {
        throw InputError(fmt::format("there is no axis {} in a tensor of rank {}", axis, rank));
    }
    return static_cast<int>(axis < 0 ? axis + axes : axis);
}

std::vector<int> resolve_axes(const Shape& axes, std::size_t rank) {
    std::vector<int> resolved;
    for (const std::int64_t given : axes) {
        const int axis = resolve_axis(given, rank);
        if (std::ranges::count(resolved, axis) > 0) {
            throw InputError(fmt::format("axis {} is given twice", axis));
        }
        resolved.push_back(axis);
    }
    return resolved;
}

Shape counting(std::int64_t first, std::int64_t end) {
    Shape numbers(std::max<std::int64_t>(end - first, 0));
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

kernels::Rows rows_along(const Shape& shape, std::size_t first, std::size_t end) {
    const auto product = [&](std::size_t from, std::size_t to) {
        return static_cast<int>(element_count({shape.data() + from, shape.data() + to}));
    };
    return {product(0, first), product(first, end), product(end, shape.size())};
}

Shape with_rank(Shape shape, std::size_t rank) {
    if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
    return shape;
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
    Shape shape = with_rank(a, b.size());
    const Shape other = with_rank(b, a.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] == 1) shape[axis] = other[axis];
        if (other[axis] != 1 && other[axis] != shape[axis]) {
            throw InputError(
                fmt::format("{} does not broadcast with {}", format_shape(a), format_shape(b)));
        }
    }
    element_count(shape);  // Refuses a shape that is past the limit.
    return shape;
}

Shape broadcast_strides(const Shape& shape, const Shape& wanted) {
    const Shape padded = with_rank(shape, wanted.size());
    Shape strides = strides_of(padded);
    for (std::size_t axis = 0; axis < padded.size(); ++axis) {
        if (padded[axis] == 1) strides[axis] = 0;
    }
    return strides;
}

std::vector<kernels::StridedIndex> merged_indexers(const Shape& sizes,
                                                   std::span<const Shape> strides) {
    std::vector<kernels::StridedIndex> indexers(strides.size());
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        const auto size = static_cast<int>(sizes[axis]);
        if (size == 1) continue;
        bool merges = indexers[0].rank > 0;
        for (std::size_t i = 0; i < indexers.size(); ++i) {
            merges = merges && indexers[i].last_stride() == strides[i][axis] * size;
        }
        // The last axis of a StridedIndex is reserved for the batch.
        if (!merges && indexers[0].rank == kernels::StridedIndex::kMostAxes - 1) {
            throw Unsupported(fmt::format("over more than {} axes", indexers[0].rank));
        }
        for (std::size_t i = 0; i < indexers.size(); ++i) {
            const int outer = merges ? indexers[i].sizes[--indexers[i].rank] : 1;
            indexers[i].add_axis(outer * size, static_cast<int>(strides[i][axis]));
        }
    }
    return indexers;
}

std::int64_t table_size(const Shape& shape) {
    constexpr std::int64_t kLargest = 1 << 24;
    const std::int64_t size = element_count(shape);
    if (size > kLargest)
        throw LimitError(
            LimitError::Kind::GrowsWithInput,
            fmt::format("it needs a table of {} entries, which is past the limit of {}", size,
                        kLargest));
    return size;
}

}  // namespace convscope::onnx_import
