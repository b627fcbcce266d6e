#include "engine/onnx/scopes.hpp"

#include <map>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

// Protobuf's parser limits how deeply subgraphs nest, which bounds the recursion here.
// NOLINTBEGIN(misc-no-recursion)
namespace convscope::onnx_import {
namespace {

using Visit = std::function<void(std::string&)>;

/// Visits the names of the graph's inputs and initializers.
void for_each_source(onnx::GraphProto& graph, const Visit& visit) {
    for (auto& input : *graph.mutable_input()) visit(*input.mutable_name());
    for (auto& stored : *graph.mutable_initializer()) visit(*stored.mutable_name());
    for (auto& stored : *graph.mutable_sparse_initializer())
        visit(*stored.mutable_values()->mutable_name());
}

void for_each_name_within(onnx::GraphProto& graph, const Visit& visit) {
    for_each_source(graph, visit);
    for (auto& node : *graph.mutable_node()) for_each_name(node, visit);
    for (auto& output : *graph.mutable_output()) visit(*output.mutable_name());
}

class Scopes {
public:
    using Renames = std::map<std::string, std::string>;

    explicit Scopes(onnx::GraphProto& whole) : fresh_(whole) {}

    /// `renames` are those of the graphs around this one.
    void separate(onnx::GraphProto& graph, Renames renames) {
        std::unordered_set<std::string> own{""};
        const auto define = [&](const std::string& name) {
            if (own.insert(name).second && !defined_.insert(name).second)
                renames[name] = fresh_.take(name);
        };
        for_each_source(graph, define);
        for (const auto& node : graph.node()) {
            for (const std::string& name : node.output()) define(name);
        }
        const auto rename = [&](std::string& name) {
            if (const auto found = renames.find(name); found != renames.end()) name = found->second;
        };
        for_each_source(graph, rename);
        for (auto& output : *graph.mutable_output()) rename(*output.mutable_name());
        for (auto& node : *graph.mutable_node()) {
            for (std::string& name : *node.mutable_input()) rename(name);
            for (std::string& name : *node.mutable_output()) rename(name);
            for (auto& attribute : *node.mutable_attribute()) {
                if (attribute.has_g()) separate(*attribute.mutable_g(), renames);
            }
        }
    }

private:
    FreshNames fresh_;
    std::unordered_set<std::string> defined_;
};

}  // namespace

FreshNames::FreshNames(onnx::GraphProto& graph) {
    for_each_name_within(graph, [&](const std::string& name) { taken_.insert(name); });
}

std::string FreshNames::take(const std::string& wanted) {
    std::string name = wanted;
    while (!taken_.insert(name).second) name = fmt::format("{} ({})", wanted, ++last_number_);
    return name;
}

void for_each_name(onnx::NodeProto& node, const Visit& visit) {
    for (std::string& name : *node.mutable_input()) visit(name);
    for (std::string& name : *node.mutable_output()) visit(name);
    for (auto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g()) for_each_name_within(*attribute.mutable_g(), visit);
    }
}

void separate_scopes(onnx::GraphProto& graph) {
    Scopes(graph).separate(graph, {});
}

void separate_scopes(onnx::FunctionProto& function) {
    onnx::GraphProto body;
    for (const std::string& name : function.input()) body.add_input()->set_name(name);
    body.mutable_node()->Swap(function.mutable_node());
    separate_scopes(body);
    body.mutable_node()->Swap(function.mutable_node());
}

}  // namespace convscope::onnx_import
// NOLINTEND(misc-no-recursion)
