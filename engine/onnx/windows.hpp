#pragma once

#include <array>

#include "engine/onnx/node_reader.hpp"

namespace convscope::onnx_import {

/// The y and x axes of a convolution or pool over an NCHW `input`, from the node's strides, pads,
/// dilations, auto_pad and ceil_mode.
std::array<kernels::Axis, 2> read_window(const NodeReader& node, const Shape& input,
                                         const Shape& kernel);

}  // namespace convscope::onnx_import
