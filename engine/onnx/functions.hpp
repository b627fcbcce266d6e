#pragma once

namespace onnx {
class ModelProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// Inlines each call of a model-local function, unless the importer has a reader for it.
void inline_functions(onnx::ModelProto& model);

}  // namespace convscope::onnx_import
