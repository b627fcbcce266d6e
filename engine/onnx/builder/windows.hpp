// The sliding windows of convolutions and pools.
#pragma once

#include <array>

#include "engine/onnx/builder/node_reader.hpp"

namespace convscope::onnx_import {

/// The window for each spatial axis of `input`, from the node's strides, pads, dilations, auto_pad
/// and ceil_mode.
std::vector<SlidingWindow> read_windows(const NodeReader& node, const Shape& input,
                                        const Shape& kernel);

/// For a transposed convolution: the windows that lead from its output back to `input`.
std::vector<SlidingWindow> read_mirrored_windows(const NodeReader& node, const Shape& input,
                                                 const Shape& kernel);

/// Returns the y and x axes. A 1-D window slides along a single row; one of more axes is refused.
std::array<kernels::Axis, 2> in_two_dimensions(const std::vector<SlidingWindow>& windows);

/// Returns [items, channels, ...], with the field `size` of each window's axis.
Shape shape_after(const std::vector<SlidingWindow>& windows, std::int64_t items,
                  std::int64_t channels, int kernels::Axis::* size = &kernels::Axis::output);

}  // namespace convscope::onnx_import
