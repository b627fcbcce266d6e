// Arithmetic on shapes, for turning ONNX's axes into the kernels' sizes.
#pragma once

#include <span>

#include "engine/base/tensor.hpp"
#include "kernels/common/indexing.hpp"

namespace convscope::onnx_import {

/// A float32 holds every integer up to this one exactly.
constexpr std::int64_t kLargestExactFloat = 1 << 24;

/// Resolves a negative `axis`, to a number from 0 to `rank - 1`, or to `rank` if `may_be_end`.
int resolve_axis(std::int64_t axis, std::size_t rank, bool may_be_end = false);

/// Resolves each axis, in the order given. Throws an InputError if one comes twice.
std::vector<int> resolve_axes(const Shape& axes, std::size_t rank);

/// Returns the integers from `first` up to but not including `end`.
Shape counting(std::int64_t first, std::int64_t end);

/// Views `shape` as [outer][length][inner], where `length` spans the axes from `first` up to `end`.
kernels::Rows rows_along(const Shape& shape, std::size_t first, std::size_t end);

/// The size of a table of indices or integers, whose entries cost far more than a tensor's values.
/// Throws an InputError past its limit.
std::int64_t table_size(const Shape& shape);

/// Pads the shape with leading ones up to `rank`.
Shape with_rank(Shape shape, std::size_t rank);

/// Broadcasts two shapes by NumPy's rules. Throws an InputError if they are incompatible.
Shape broadcast_shape(const Shape& a, const Shape& b);

/// The strides that broadcast `shape` to `wanted`: zero along each repeated axis.
Shape broadcast_strides(const Shape& shape, const Shape& wanted);

/// A StridedIndex over `sizes` for each list of strides, with adjacent axes merged if all allow.
std::vector<kernels::StridedIndex> merged_indexers(const Shape& sizes,
                                                   std::span<const Shape> strides);

}  // namespace convscope::onnx_import
