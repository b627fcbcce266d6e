#pragma once

#include "engine/onnx/builder/value.hpp"

namespace convscope::onnx_import {

/// Constant folding: runs a node whose operands are all constants with the CPU's kernels. Integers
/// stay exact wherever the node only moves them or does arithmetic on them.
Value fold(const Node& node, const Values& operands, const Value& form);

}  // namespace convscope::onnx_import
