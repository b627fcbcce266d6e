// ONNX operators that become nodes of the graph.
#pragma once

#include <string>

#include "engine/onnx/node_reader.hpp"

namespace convscope::onnx_import {

struct Layer {
    Operator op;
    Shape output;
};

/// `input` is the shape of the node's first input; its other inputs are constants.
using LayerReader = Layer (*)(const NodeReader& node, const Shape& input);

/// Null if there is none. `type` is "Conv", or "domain.Name" outside the standard domain.
LayerReader find_layer_reader(const std::string& type);

}  // namespace convscope::onnx_import
