#pragma once

namespace onnx {
class GraphProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// Sorts the nodes topologically, and otherwise keeps their order. ONNX demands this, but
/// converters such as ONNX Runtime's for float16 add their nodes at the end.
void sort_nodes(onnx::GraphProto& graph);

}  // namespace convscope::onnx_import
