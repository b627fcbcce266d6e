// Subgraphs and functions may reuse names. These helpers make each tensor's name unique in the
// whole model.
#pragma once

#include <functional>
#include <string>
#include <unordered_set>

namespace onnx {
class FunctionProto;
class GraphProto;
class NodeProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// Hands out names that are not in use.
class FreshNames {
public:
    /// Reserves every name in the graph and its branches.
    explicit FreshNames(onnx::GraphProto& graph);

    /// Returns `wanted`, with a number appended if that name is taken.
    std::string take(const std::string& wanted);

private:
    std::unordered_set<std::string> taken_;
    int last_number_ = 1;
};

/// Visits each tensor's name in the node and in its branches, wherever it is defined or read.
void for_each_name(onnx::NodeProto& node, const std::function<void(std::string&)>& visit);

/// Renames what a branch defines, if that name is also defined around it or in another branch.
void separate_scopes(onnx::GraphProto& graph);
void separate_scopes(onnx::FunctionProto& function);

}  // namespace convscope::onnx_import
