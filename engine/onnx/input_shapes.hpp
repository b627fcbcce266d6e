// The shapes to try for a model's input, where the file leaves sizes open.
#pragma once

#include <vector>

#include "engine/onnx/importer.hpp"
#include "engine/onnx/value.hpp"

namespace onnx {
class ValueInfoProto;
}  // namespace onnx

namespace convscope::onnx_import {

struct InputShapes {
    Values forms;  ///< The likeliest first. Never empty.
    bool has_open_size = false;
};

InputShapes input_shapes(const onnx::ValueInfoProto& input, const ImportOptions& options);

/// Throws an InputError unless the input is a tensor of floats or whole numbers.
bool is_float_input(const onnx::ValueInfoProto& input);

}  // namespace convscope::onnx_import
