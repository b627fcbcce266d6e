#include "engine/onnx/node_order.hpp"

#include <queue>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <onnx/onnx_pb.h>

#include "engine/base/errors.hpp"

namespace convscope::onnx_import {
namespace {

/// The node's inputs, and the names that its subgraphs take from the outer scope.
std::vector<std::string_view> names_read_by(const onnx::NodeProto& node) {
    std::vector<std::string_view> names;
    for (std::vector pending{&node}; !pending.empty();) {
        const onnx::NodeProto& next = *pending.back();
        pending.pop_back();
        names.insert(names.end(), next.input().begin(), next.input().end());
        for (const auto& attribute : next.attribute()) {
            for (const auto& inner : attribute.g().node()) pending.push_back(&inner);
            for (const auto& output : attribute.g().output()) names.emplace_back(output.name());
        }
    }
    return names;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): protobuf's parser limits how deeply branches nest
void sort_nodes(onnx::GraphProto& graph) {
    for (auto& node : *graph.mutable_node()) {
        for (auto& attribute : *node.mutable_attribute()) {
            if (attribute.has_g()) sort_nodes(*attribute.mutable_g());
        }
    }
    const int count = graph.node_size();
    std::unordered_map<std::string_view, int> makers;
    for (int i = 0; i < count; ++i) {
        for (const std::string& name : graph.node(i).output()) makers.emplace(name, i);
    }
    makers.erase("");
    std::vector<std::vector<int>> readers(count);
    std::vector<int> waiting(count);
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int i = 0; i < count; ++i) {
        for (const std::string_view name : names_read_by(graph.node(i))) {
            if (!makers.contains(name)) continue;
            readers[makers[name]].push_back(i);
            ++waiting[i];
        }
        if (waiting[i] == 0) ready.push(i);
    }
    google::protobuf::RepeatedPtrField<onnx::NodeProto> sorted;
    while (!ready.empty()) {
        const int next = ready.top();
        ready.pop();
        sorted.Add(std::move(*graph.mutable_node(next)));
        for (const int reader : readers[next]) {
            if (--waiting[reader] == 0) ready.push(reader);
        }
    }
    if (sorted.size() < count) throw InputError("its nodes feed each other in a circle");
    graph.mutable_node()->Swap(&sorted);
}

}  // namespace convscope::onnx_import
