// Arithmetic on shapes, for turning ONNX's axes into the kernels' sizes.
#pragma once

#include <span>

#include "engine/base/tensor.hpp"
#include "kernels/common/indexing.hpp"

namespace convscope::onnx_import {

/// A float counts exactly up to here.
constexpr std::int64_t kLargestExactFloat = 1 << 24;

/// `axis` as a number from 0 to `rank - 1`, or to `rank` if `may_be_end`.
int resolve_axis(std::int64_t axis, std::size_t rank, bool may_be_end = false);

/// In the order given. Throws an InputError if one comes twice.
std::vector<int> resolve_axes(const Shape& axes, std::size_t rank);

/// `first`, `first + 1` and so on, up to but without `end`.
Shape counting(std::int64_t first, std::int64_t end);

/// The axes from `first` up to `end` make the rows.
kernels::Rows rows_along(const Shape& shape, std::size_t first, std::size_t end);

/// The number of entries in a table of places or of integers, which costs far more for each than a
/// tensor does. Throws an InputError past its limit.
std::int64_t table_size(const Shape& shape);

/// With ones in front.
Shape with_rank(Shape shape, std::size_t rank);

/// By NumPy's rules. Throws an InputError if they do not fit.
Shape broadcast_shape(const Shape& a, const Shape& b);

/// The strides that repeat `shape` to `wanted`.
Shape broadcast_strides(const Shape& shape, const Shape& wanted);

/// A walk over `sizes` for each list of strides, with neighbouring axes merged where all allow it.
std::vector<kernels::StridedIndex> merged_indexers(const Shape& sizes,
                                                   std::span<const Shape> strides);

}  // namespace convscope::onnx_import
