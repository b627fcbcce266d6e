#include "engine/graph/description.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace convscope {
namespace {

struct Wording {
    std::string title;
    std::string sentence;
};

std::string step_phrase(const kernels::Axis& y, const kernels::Axis& x) {
    if (y.stride != x.stride) return fmt::format("in steps of {} by {}", y.stride, x.stride);
    return y.stride == 1 ? "one step at a time" : fmt::format("in steps of {}", y.stride);
}

Wording word(const op::Conv& conv) {
    return {"Convolution",
            fmt::format("Slides {} learned {}×{} filters over its input {}; each map shows where "
                        "one filter matches.",
                        conv.parameters.weights->shape[0], conv.y.kernel, conv.x.kernel,
                        step_phrase(conv.y, conv.x))};
}

Wording word(const op::Dense& dense) {
    const Shape& shape = dense.parameters.weights->shape;
    return {"Dense",
            fmt::format("Each of the {} units is a learned, weighted sum of all {} inputs.",
                        shape[1], shape[0])};
}

Wording word(const op::MaxPool& pool) {
    return {"Max pool",
            fmt::format("Keeps the largest value of each {}×{} window, {}, so that small shifts "
                        "matter less.",
                        pool.y.kernel, pool.x.kernel, step_phrase(pool.y, pool.x))};
}

Wording word(const op::Lcn& /*lcn*/) {
    return {"LCN",
            "Local contrast normalisation divides each value by the spread of its 3×3 "
            "neighbourhood, where that is above 1, so that no strong edge drowns out the rest."};
}

Wording word(const op::Relu& /*relu*/) {
    return {"ReLU",
            "Turns negative values into zero, so that only evidence for a feature goes on."};
}

Wording word(const op::Softmax& /*softmax*/) {
    return {"Softmax", "Turns scores into probabilities that add up to 1."};
}

Wording word(const op::Reshape& /*reshape*/) {
    return {"Reshape", "Lays the same values out again for the next layer; nothing is computed."};
}

Wording wording_of(const Graph& graph, TensorId tensor) {
    const Node* node = graph.producer(tensor);
    if (!node) return {"Input", "The numbers that the network is fed, after preprocessing."};
    return std::visit([](const auto& op) { return word(op); }, node->op);
}

bool keeps_channels(const Graph& graph, const Node& node) {
    const MapLayout before = graph.tensors[node.inputs[0]].layout();
    const MapLayout after = graph.tensors[node.output].layout();
    return parameters_of(node.op) == nullptr && before.channels == after.channels &&
           before.is_vector() == after.is_vector();
}

/// `placement` in the pixels of the layer below a window.
AxisPlacement through(const AxisPlacement& placement, const kernels::Axis& axis) {
    const double centre_of_first =
        (axis.source(0, 0) + axis.source(0, axis.kernel - 1)) / 2.0 + 0.5;
    return {centre_of_first + (placement.first - 0.5) * axis.stride, placement.step * axis.stride};
}

}  // namespace

std::string operator_title(const Graph& graph, TensorId tensor) {
    return wording_of(graph, tensor).title;
}

std::string operator_sentence(const Graph& graph, TensorId tensor) {
    return wording_of(graph, tensor).sentence;
}

bool is_signed(const Graph& graph, TensorId tensor) {
    // Pools, LCN and reshapes keep the signs that they are given.
    for (const Node* node = graph.producer(tensor); node; node = graph.producer(node->inputs[0])) {
        if (parameters_of(node->op)) return true;
        if (graph.made_by<op::Relu>(node->output) || graph.made_by<op::Softmax>(node->output)) {
            return false;
        }
    }
    return true;
}

std::vector<TensorId> stages_of(const Graph& graph, TensorId tensor) {
    std::vector<TensorId> stages{tensor};
    for (const Node* node = graph.producer(tensor); node && keeps_channels(graph, *node);
         node = graph.producer(stages.back())) {
        stages.push_back(node->inputs[0]);
    }
    std::ranges::reverse(stages);
    for (const Node& node : graph.nodes) {
        if (node.inputs[0] == stages.back() && keeps_channels(graph, node)) {
            stages.push_back(node.output);
        }
    }
    return stages;
}

std::optional<Placement> placement_on_input(const Graph& graph, TensorId tensor) {
    if (graph.tensors[tensor].layout().is_vector()) return std::nullopt;
    Placement placement;
    for (const Node* node = graph.producer(tensor); node; node = graph.producer(node->inputs[0])) {
        if (const auto* conv = std::get_if<op::Conv>(&node->op)) {
            placement = {through(placement.y, conv->y), through(placement.x, conv->x)};
        } else if (const auto* pool = std::get_if<op::MaxPool>(&node->op)) {
            placement = {through(placement.y, pool->y), through(placement.x, pool->x)};
        } else if (parameters_of(node->op) ||
                   graph.tensors[node->inputs[0]].shape != graph.tensors[node->output].shape) {
            return std::nullopt;
        }
    }
    return placement;
}

std::vector<std::vector<TensorId>> blocks_of(const Graph& graph) {
    std::vector<std::vector<TensorId>> blocks{{Graph::kInput}};
    for (const Node& node : graph.nodes) {
        if (parameters_of(node.op)) blocks.emplace_back();
        blocks.back().push_back(node.output);
    }
    return blocks;
}

}  // namespace convscope
