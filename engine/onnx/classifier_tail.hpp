// Finds the nodes after a classifier's scores that only look up class names, as Custom Vision and
// Core ML's converter write them.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace onnx {
class GraphProto;
class NodeProto;
}  // namespace onnx

namespace convscope::onnx_import {

struct ClassifierTail {
    /// The scores, and then the graph's other outputs except the top class's name.
    std::vector<std::string> outputs;
    std::vector<std::string> class_names;
    std::set<const onnx::NodeProto*> naming_nodes;  ///< These only look up the top name.
};

/// A graph with no such tail keeps its own outputs.
ClassifierTail find_classifier_tail(const onnx::GraphProto& graph);

}  // namespace convscope::onnx_import
