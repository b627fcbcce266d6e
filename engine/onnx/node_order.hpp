#pragma once

namespace onnx {
class GraphProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// Moves each node after those that feed it, and otherwise keeps the order. ONNX demands this, but
/// converters such as ONNX Runtime's for float16 add their nodes at the end.
void sort_nodes(onnx::GraphProto& graph);

}  // namespace convscope::onnx_import
