// Names for layers from the PyTorch modules that the exporter recorded, such as "layer4.1.act2".
#pragma once

#include <string>
#include <vector>

#include "engine/graph/graph.hpp"

namespace onnx {
class NodeProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// The paths of the modules that the node lies in, outermost first. Empty if none was recorded.
std::vector<std::string> modules_of(const onnx::NodeProto& node);

/// Sets each tensor's `module_path`. A module's output has its path. Any other tensor made in it
/// also has its operator, as in torch.fx: "layer4.1.add", then "layer4.1.add_1".
void name_by_modules(Graph& graph);

}  // namespace convscope::onnx_import
