#include "engine/model/output_kind.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/graph/rectifiers.hpp"
#include "engine/graph/structure.hpp"
#include "engine/model/predictions.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope {
namespace {

using kernels::Function;

bool computes(const Node* node, Function function) {
    const auto* unary = node ? std::get_if<op::Unary>(&node->op) : nullptr;
    return unary != nullptr && unary->unary_op.function == function;
}

bool is_sigmoid(const Node* node) {
    return computes(node, Function::Sigmoid) || computes(node, Function::HardSigmoid);
}

/// The node that makes the tensor's values, which later ones only move or round.
const Node* source_of(const Graph& graph, TensorId tensor) {
    const auto only_moves = [&](const Node& node) {
        return is_one_of<op::Reshape, op::Permute>(node.op) || node.type == "Cast" ||
               node.type == "QuantizeLinear" || node.type == "DequantizeLinear" ||
               node.type == "Slice" || node.type == "Gather";
    };
    const Node* node = graph.producer(tensor);
    while (node != nullptr && only_moves(*node)) node = graph.producer(node->inputs[0]);
    return node;
}

/// Whether a softmax or a sigmoid follows the last layer with weights, with no log after it.
bool is_past_squashing(const Graph& graph, TensorId tensor) {
    for (const Node* node = graph.producer(tensor); node; node = graph.producer(node->inputs[0])) {
        if (const auto* softmax = std::get_if<op::Softmax>(&node->op)) return !softmax->is_log;
        if (is_sigmoid(node)) return true;
        if (has_filters(node->op) || computes(node, Function::Log) ||
            is_one_of<op::Product>(node->op))
            break;
    }
    return false;
}

bool is_l2_normalised(const Graph& graph, const Node& node) {
    const auto* binary = std::get_if<op::Binary>(&node.op);
    if (binary == nullptr || node.inputs.size() < 2) return false;
    // The norm may be clipped, expanded or inverted on its way.
    return std::ranges::any_of(node.inputs, [&](TensorId operand) {
        for (const Node* step = graph.producer(operand); step && !parameters_of(step->op);
             step = graph.producer(step->inputs[0])) {
            const auto* reduce = std::get_if<op::Reduce>(&step->op);
            if (reduce == nullptr) continue;
            const Node* before = graph.producer(step->inputs[0]);
            const bool sums_squares = reduce->reduction == kernels::Reduction::Sum && before &&
                                      (before->type == "Pow" || before->type == "Mul");
            return sums_squares || reduce->reduction == kernels::Reduction::L2 ||
                   reduce->reduction == kernels::Reduction::SumSquare;
        }
        return false;
    });
}

bool is_embedding(const Graph& graph, TensorId output) {
    const Node* node = source_of(graph, output);
    if (node == nullptr) return false;
    if (is_l2_normalised(graph, *node)) return true;
    const auto pools = [](const Node* step) {
        return step &&
               (is_one_of<op::Reduce, op::MaxPool>(step->op) || step->type.ends_with("Pool"));
    };
    if (!pools(node)) return false;
    TensorId maps = output;
    for (; pools(node); node = source_of(graph, maps)) maps = node->inputs[0];
    const std::vector<Rectifier> rectifiers = rectifiers_of(graph);
    const std::array candidates{maps, levels_of(graph, maps).value_or(maps),
                                node ? node->output : maps};
    return std::ranges::any_of(candidates, [&](TensorId tensor) {
        return rectifier_ending_at(rectifiers, tensor) != nullptr;
    });
}

/// Runs two fixed inputs to detect a softmax written as several operators, or a mean of softmaxes.
bool adds_up_to_one(const Model& model) {
    // Loose enough for a softmax that was computed in float16.
    constexpr double kSlack = 2e-3;
    Runner runner(
        make_plan(model.graph, kernels::DeviceKind::Cpu, {.keep = std::vector{model.output()}}));
    Floats input(model.input().count());
    return std::ranges::all_of(std::array{7, 11}, [&](int period) {
        for (std::size_t i = 0; i < input.size(); ++i) input[i] = (1.0F + i % period) / period;
        const std::vector<float> values =
            real_values(runner.run(input)->read(model.output()).values, model);
        return std::ranges::min(values) >= 0 &&
               std::abs(std::reduce(values.begin(), values.end(), -1.0)) < kSlack;
    });
}

/// Whether the tensor may be normalised, as it does not come straight from a plain layer.
bool may_be_normalised(const Graph& graph, TensorId tensor) {
    const Node* node = source_of(graph, tensor);
    while (node && node->inputs.size() == 1 && !parameters_of(node->op) &&
           !is_one_of<op::Softmax, op::Unary>(node->op))
        node = source_of(graph, node->inputs[0]);
    return node != nullptr && parameters_of(node->op) == nullptr && !is_rectifier(node->op);
}

OutputKind kind_by_graph(const Model& model, bool is_inner) {
    const Graph& graph = *model.graph;
    const Node* source = source_of(graph, model.output());
    const auto* softmax = source ? std::get_if<op::Softmax>(&source->op) : nullptr;
    if (softmax != nullptr && !softmax->is_log) return OutputKind::Probabilities;
    if (!model.gives_classes() || is_inner || is_sigmoid(source)) return OutputKind::Scores;
    if (softmax != nullptr) return OutputKind::Logits;
    if (may_be_normalised(graph, model.output()) && adds_up_to_one(model))
        return OutputKind::Probabilities;
    return is_past_squashing(graph, model.output()) ? OutputKind::Scores : OutputKind::Logits;
}

/// A single output value is a binary classifier's score, or a regression such as an age.
void settle_single_value(Model& model, OutputKind stated) {
    ModelCard& card = model.card;
    const bool has_two_names = card.labels.names.size() == 2;
    if (is_sigmoid(source_of(*model.graph, model.output()))) {
        card.output = OutputKind::Probabilities;
    } else if (stated != OutputKind::Unstated) {
        card.output = stated;
    } else {
        const bool is_signed = model.graph->tensors[model.output()].is_signed;
        card.output = has_two_names && is_signed ? OutputKind::Logits : OutputKind::Scores;
    }
    card.is_binary = has_two_names || card.output != OutputKind::Scores;
}

}  // namespace

TensorId default_output(const Graph& graph) {
    const TensorId first = graph.outputs.front();
    const Node* node = source_of(graph, first);
    const auto* reduce = node ? std::get_if<op::Reduce>(&node->op) : nullptr;
    const bool picks_class = reduce != nullptr && graph.tensors[first].count() == 1 &&
                             (reduce->reduction == kernels::Reduction::FirstArgMax ||
                              reduce->reduction == kernels::Reduction::LastArgMax);
    return picks_class ? node->inputs[0] : first;
}

void settle_output_kind(Model& model, OutputKind stated) {
    const Graph& graph = *model.graph;
    ModelCard& card = model.card;
    if (model.output_count() == 1) return settle_single_value(model, stated);
    const bool is_inner = (std::ranges::count(graph.outputs, model.output()) == 0 &&
                           model.output() != default_output(graph)) ||
                          !model.left_out.empty();
    const bool is_squashed = is_past_squashing(graph, model.output());
    // A card may have been saved with the kind of the model's real output.
    if (stated == OutputKind::Probabilities && is_inner && !is_squashed)
        stated = OutputKind::Unstated;
    if (stated == OutputKind::Multilabel && is_sigmoid(source_of(graph, model.output())))
        stated = OutputKind::Probabilities;
    card.is_embedding = stated == OutputKind::Unstated && card.labels.names.empty() &&
                        model.gives_classes() && is_embedding(graph, model.output());
    card.output = stated == OutputKind::Unstated ? kind_by_graph(model, is_inner) : stated;
}

bool have_same_classes(const Graph& graph, TensorId first, TensorId second) {
    const auto origin = [&](TensorId tensor) {
        for (const Node* node = graph.producer(tensor);
             node && is_one_of<op::Reshape, op::Softmax, op::Unary>(node->op);
             node = graph.producer(tensor)) {
            tensor = node->inputs[0];
        }
        return tensor;
    };
    return origin(first) == origin(second);
}

}  // namespace convscope
