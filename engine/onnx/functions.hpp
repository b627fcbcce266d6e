#pragma once

namespace onnx {
class ModelProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// Replaces each call of one of the model's own functions by its body, unless it has a reader.
void inline_functions(onnx::ModelProto& model);

}  // namespace convscope::onnx_import
