#include "engine/graph/structure.hpp"

#include <algorithm>

namespace convscope {
namespace {

bool unary_op_can_be_negative(const kernels::UnaryOp& unary_op, bool input_can) {
    using enum kernels::Function;
    switch (unary_op.function) {
        case Abs:
        case Acos:
        case Exp:
        case IsNan:
        case HardSigmoid:
        case Sigmoid:
        case Softplus:
        case Sqrt: return false;
        case Wrap: return unary_op.low < 0;
        case Clip:
        case Quantise:
            return unary_op.low < 0 && (input_can || unary_op.beta < 0 || unary_op.high < 0);
        case ThresholdedRelu: return unary_op.alpha < 0 && input_can;
        case Linear: return input_can || unary_op.alpha < 0 || unary_op.beta > 0;
        case Cos:
        case Log:
        case Tan:
        case Sin: return true;
        default: return input_can;
    }
}

/// Whether `unary_op` dequantises `levels` with a zero point that is the lowest level.
bool dequantises_from_zero(const Graph& graph, const kernels::UnaryOp& unary_op, TensorId levels) {
    if (unary_op.function != kernels::Function::Linear || unary_op.alpha < 0) return false;
    while (const Node* node = graph.producer(levels)) {
        if (const auto* unary = std::get_if<op::Unary>(&node->op))
            return unary->unary_op.function == kernels::Function::Quantise &&
                   unary->unary_op.low >= unary_op.beta;
        if (!is_one_of<op::Reshape, op::Permute, op::MaxPool>(node->op)) break;
        levels = node->inputs[0];
    }
    return false;
}

/// The input whose channels the node preserves, if any. Of several, it takes the latest.
std::optional<TensorId> earlier_stage(const Graph& graph, const Node& node) {
    if (has_filters(node.op) ||
        is_one_of<op::Permute, op::Product, op::Constant, op::TopK>(node.op)) {
        return std::nullopt;
    }
    const MapLayout after = graph.tensors[node.output].layout();
    std::optional<TensorId> latest;
    for (const TensorId input : node.inputs) {
        const MapLayout before = graph.tensors[input].layout();
        if (before.channels == after.channels && before.is_vector() == after.is_vector()) {
            latest = std::max(input, latest.value_or(input));
        }
    }
    return latest;
}

/// Converts `placement` from the coordinates of a layer's output to those of its input.
AxisPlacement through(const AxisPlacement& placement, const AxisFieldMap& field_map) {
    return {field_map.first + 0.5 + (placement.first - 0.5) * field_map.step,
            placement.step * field_map.step};
}

}  // namespace

bool can_be_negative(const Graph& graph, const Node& node) {
    const auto has_negative = [](const SharedTensor& constant) {
        return constant && std::ranges::any_of(constant->values, [](float v) { return v < 0; });
    };
    const bool operand_can =
        std::ranges::any_of(node.inputs, [&](TensorId t) { return graph.tensors[t].is_signed; }) ||
        std::ranges::any_of(node.constants, has_negative);
    if (parameters_of(node.op)) return true;
    if (is_one_of<op::Relu, op::TopK>(node.op)) return false;
    if (const auto* softmax = std::get_if<op::Softmax>(&node.op)) return softmax->is_log;
    if (const auto* unary = std::get_if<op::Unary>(&node.op)) {
        return unary_op_can_be_negative(unary->unary_op, operand_can) &&
               !dequantises_from_zero(graph, unary->unary_op, node.inputs[0]);
    }
    if (const auto* binary = std::get_if<op::Binary>(&node.op)) {
        return (operand_can && !is_comparison(binary->arithmetic)) ||
               binary->arithmetic == kernels::Arithmetic::Sub;
    }
    if (const auto* reduce = std::get_if<op::Reduce>(&node.op)) {
        if (gives_index(reduce->reduction)) return false;
        return operand_can || reduce->reduction == kernels::Reduction::LogSum;
    }
    if (const auto* resample = std::get_if<op::Resample>(&node.op)) {
        const auto has_negative_tap = [](const kernels::AxisMap& map) {
            return std::ranges::any_of(map.taps, [](kernels::Tap tap) { return tap.weight < 0; });
        };
        return operand_can || resample->fill < 0 ||
               std::ranges::any_of(*resample->maps, has_negative_tap);
    }
    return operand_can;
}

bool is_rectifier(const Operator& op) {
    using enum kernels::Function;
    const auto* unary = std::get_if<op::Unary>(&op);
    if (!unary) return is_one_of<op::Relu>(op);
    if (unary->unary_op.function == Clip) return unary->unary_op.low == 0;
    constexpr std::array kRelatives{Celu,      Elu,  Gelu,     GeluTanh, HardSwish,
                                    LeakyRelu, Mish, Softplus, Swish,    ThresholdedRelu};
    return std::ranges::count(kRelatives, unary->unary_op.function) > 0;
}

bool follows_filters(const Graph& graph, TensorId tensor) {
    while (const Node* node = graph.producer(tensor)) {
        if (has_filters(node->op) || is_one_of<op::Product>(node->op)) return true;
        tensor = std::ranges::max(node->inputs);
    }
    return false;
}

std::vector<bool> following_input(const Graph& graph) {
    std::vector<bool> follows(graph.tensors.size(), true);
    for (const Node& node : graph.nodes) {
        follows[node.output] =
            !is_one_of<op::Constant>(node.op) &&
            std::ranges::any_of(node.inputs, [&](TensorId t) { return follows[t]; });
    }
    return follows;
}

std::vector<TensorId> stages_of(const Graph& graph, TensorId tensor) {
    std::vector<TensorId> stages{tensor};
    while (const Node* node = graph.producer(stages.back())) {
        const std::optional<TensorId> earlier = earlier_stage(graph, *node);
        if (!earlier) break;
        stages.push_back(*earlier);
    }
    std::ranges::reverse(stages);
    for (auto node = graph.nodes.begin() + tensor; node != graph.nodes.end(); ++node) {
        if (std::ranges::count(node->inputs, stages.back()) > 0 &&
            earlier_stage(graph, *node) == stages.back()) {
            stages.push_back(node->output);
        }
    }
    return stages;
}

std::optional<ReceptiveFieldMap> field_map_on(const Graph& graph, const Node& node,
                                              TensorId input) {
    const MapLayout before = graph.tensors[input].layout();
    const MapLayout after = graph.tensors[node.output].layout();
    const bool is_spread = is_one_of<op::Binary, op::Concat>(node.op) &&
                           (before.height != after.height || before.width != after.width);
    return is_spread ? std::nullopt : node.field_map;
}

std::optional<Placement> placement_on_input(const Graph& graph, TensorId tensor) {
    const MapLayout own = graph.tensors[tensor].layout();
    if (own.is_vector() || own.depth > 1 || own.is_signal) return std::nullopt;
    Placement placement;
    while (const Node* node = graph.producer(tensor)) {
        if (const std::optional<TokenGrid>& grid = graph.tensors[tensor].tokens) {
            const AxisFieldMap merging{(grid->merged - 1) / 2.0, 1.0 * grid->merged};
            placement = {through(placement.y, merging), through(placement.x, merging)};
            tensor = grid->maps;
            continue;
        }
        const auto input = std::ranges::find_if(
            node->inputs, [&](TensorId t) { return field_map_on(graph, *node, t).has_value(); });
        if (input == node->inputs.end()) return std::nullopt;
        const ReceptiveFieldMap& field_map = node->field_map.value();
        if (field_map.y.step <= 0 || field_map.x.step <= 0) return std::nullopt;
        placement = {through(placement.y, field_map.y), through(placement.x, field_map.x)};
        tensor = *input;
    }
    return placement;
}

bool has_maps(const Graph& graph, TensorId tensor) {
    const MapLayout own = graph.tensors[tensor].layout();
    if (own.is_vector()) return false;
    if (own.is_signal || graph.tensors[tensor].size_of(AxisRole::Depth) ||
        graph.tensors[tensor].tokens || placement_on_input(graph, tensor))
        return true;
    // Tokens that were reshaped to a grid count as feature maps once a convolution reads them.
    while (const Node* node = graph.producer(tensor)) {
        const TensorDesc& info = graph.tensors[tensor];
        if (is_one_of<op::Conv, op::TransposedConv>(node->op))
            return info.is_one_feature_stack() && following_input(graph)[tensor];
        const auto input = std::ranges::find_if(
            node->inputs, [&](TensorId t) { return field_map_on(graph, *node, t).has_value(); });
        if (input == node->inputs.end()) break;
        tensor = *input;
    }
    return false;
}

std::vector<std::vector<TensorId>> blocks_of(const Graph& graph) {
    std::vector<std::vector<TensorId>> blocks{{Graph::kInput}};
    for (const Node& node : graph.nodes) {
        if (has_filters(node.op)) blocks.emplace_back();
        blocks.back().push_back(node.output);
    }
    return blocks;
}

}  // namespace convscope
