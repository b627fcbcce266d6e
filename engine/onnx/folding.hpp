// ONNX operators that are computed once, at load, when all their inputs are constants.
#pragma once

#include <string>

#include "engine/onnx/node_reader.hpp"

namespace convscope::onnx_import {

using Folder = Constant (*)(const NodeReader& node);

/// Null if the operator cannot be folded.
Folder find_folder(const std::string& type);

}  // namespace convscope::onnx_import
