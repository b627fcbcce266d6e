// The operations that ONNX's operators are composed of. Axes and shapes are the model's own; each
// operation translates them for an NHWC value, which is stored as NCHW.
#pragma once

#include <functional>

#include "engine/onnx/builder/builder.hpp"

namespace convscope::onnx_import {

using kernels::Arithmetic;
using kernels::Function;
using kernels::Reduction;

// These are defined in compose_movement.cpp.

/// Returns the value stored row-major in its own shape, transposing it if it is NHWC.
Value in_plain_order(Builder& builder, const Value& value);
/// Returns the value as HWC (rank 3) or NHWC (rank 4), which is stored as CHW or NCHW.
Value as_channels_last(Builder& builder, const Value& value, int rank);

Value reshape(Builder& builder, const Value& value, const Shape& shape);
Value transpose(Builder& builder, const Value& value, const Shape& order);
/// Applies to NxHxWxC maps an operation that takes and gives NxCxHxW.
Value with_channels_first(Builder& builder, const Value& value,
                          const std::function<Value(const Value&)>& operation);
/// Reshapes the value to `split`, transposes it by `order`, and reshapes it to `shape`.
Value rearrange(Builder& builder, const Value& value, const Shape& split, const Shape& order,
                const Shape& shape, std::optional<ReceptiveFieldMap> field_map = std::nullopt);
Value concat(Builder& builder, Values parts, int axis);

/// How one axis is resampled.
struct AxisChange {
    int axis = 0;
    kernels::AxisMap map;  ///< Its `input` is filled in later.
    std::optional<AxisFieldMap> field_map;

    /// Output `i` is input `source(i)`, or the fill where that is negative.
    static AxisChange picking(int axis, std::int64_t outputs,
                              const std::function<std::int64_t(std::int64_t)>& source,
                              std::optional<AxisFieldMap> field_map = std::nullopt);
};

Value resample(Builder& builder, const Value& value, std::vector<AxisChange> changes,
               float fill = 0);
/// Takes `count` entries of one axis, `step` apart.
Value slice(Builder& builder, const Value& value, int axis, std::int64_t first, std::int64_t count,
            std::int64_t step = 1);
/// Slices the first `count` items of the first axis.
Value first_items(Builder& builder, const Value& value, std::int64_t count);
/// Broadcasts the value to `shape`, by NumPy's rules.
Value expand(Builder& builder, const Value& value, const Shape& shape);

// In these two, `indices` has the rank of the first operand, and is broadcast along the other axes.

/// out[..., j, ...] = value[..., indices[..., j, ...], ...]
Value gather(Builder& builder, const Value& value, const Value& indices, int axis);
/// The reverse, into an axis of `length`; see kernels::ScatterProblem.
Value scatter(Builder& builder, const Value& updates, const Value& indices, int axis,
              std::int64_t length, kernels::ScatterProblem::Combine combine);

// These are defined in compose_arithmetic.cpp.

Value unary(Builder& builder, const Value& value, const kernels::UnaryOp& unary_op);
Value binary(Builder& builder, Arithmetic arithmetic, Value a, Value b);
/// condition ? a : b, with broadcasting. What is not chosen may be NaN.
Value where(Builder& builder, const Value& condition, const Value& a, const Value& b);
/// Makes a computed integer what its type would hold: truncated, and wrapped round.
Value within_integer_type(Builder& builder, const Value& value);
/// The wrapping of an integer type, which holds the numbers from `low` up to but without `high`.
kernels::UnaryOp wrap_into(DataType type);
Value reduce(Builder& builder, Value value, Reduction reduction, std::vector<int> axes,
             bool keeps_axes);

/// Views the axes from `first` up to `end` as rows. `value` is put in plain order if need be.
kernels::Rows rows_of(Builder& builder, Value& value, int first, int end);

/// NumPy's matmul, plus `bias` if there is one.
Value matmul(Builder& builder, Value a, Value b, const std::optional<Value>& bias = std::nullopt);

/// `bias` must hold `outputs` constants, if it is given.
Parameters parameters_with(SharedTensor weights, const std::optional<Value>& bias,
                           std::int64_t outputs);

}  // namespace convscope::onnx_import
