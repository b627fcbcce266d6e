#include "engine/graph/axes/roles.hpp"

#include <algorithm>

namespace convscope {
namespace {

void mark_volumes(Graph& graph) {
    using enum AxisRole;
    for (TensorDesc& tensor : graph.tensors) {
        if (tensor.shape.size() == 5 && tensor.count() > 0 && !tensor.is_channels_last)
            tensor.axes = {Batch, Channel, Depth, Height, Width};
    }
}

void mark_signals(Graph& graph) {
    const auto is_signal = [&](TensorId tensor) {
        return graph.tensors[tensor].size_of(AxisRole::Time).has_value();
    };
    const auto mark = [&](TensorId id) {
        TensorDesc& tensor = graph.tensors[id];
        if (tensor.shape.size() < 2 || tensor.shape.back() < 2 || tensor.count() == 0 ||
            tensor.is_channels_last)
            return;
        std::ranges::fill(tensor.axes, AxisRole::Channel);
        tensor.axes.back() = AxisRole::Time;
    };
    for (const Node& node : graph.nodes) {
        const bool keeps_time = !is_one_of<op::Permute, op::Dense, op::Product>(node.op) &&
                                graph.tensors[node.output].shape.size() == 3 &&
                                std::ranges::any_of(node.inputs, is_signal);
        if (node.windows.size() == 1 || keeps_time) mark(node.output);
        if (node.windows.size() != 1) continue;
        // Back through whatever prepared the signal.
        for (TensorId tensor = node.inputs[0]; !is_signal(tensor);) {
            mark(tensor);
            const Node* maker = graph.producer(tensor);
            if (!maker || is_one_of<op::Permute>(maker->op) ||
                graph.tensors[maker->inputs[0]].shape.size() < 2 ||
                graph.tensors[maker->inputs[0]].shape.back() < 2)
                break;
            tensor = maker->inputs[0];
        }
    }
}

}  // namespace

void mark_volumes_and_signals(Graph& graph) {
    const auto first =
        std::ranges::find_if(graph.nodes, [](const Node& node) { return !node.windows.empty(); });
    if (first == graph.nodes.end()) return;
    if (first->windows.size() == 3) mark_volumes(graph);
    if (first->windows.size() == 1) mark_signals(graph);
}

}  // namespace convscope
