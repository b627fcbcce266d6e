#include "engine/model/target.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <ranges>
#include <vector>

#include "engine/graph/rectifiers.hpp"
#include "engine/graph/structure.hpp"
#include "engine/model/predictions.hpp"

namespace convscope {
namespace {

using kernels::Arithmetic;
using kernels::Function;

/// What a step does to a score. The logit is the input of the step with the highest role.
enum class Role : std::uint8_t { Renames, Rescales, Rectifies, Squashes, Normalises };

/// One step back from a target: the same score in an earlier tensor, with a weight for each value.
struct Earlier {
    TensorId tensor = 0;
    Floats weights;
    Role role = Role::Rescales;
    bool moves = false;  ///< The values change places.
};

float sign(float value) {
    return static_cast<float>(static_cast<int>(value > 0) - static_cast<int>(value < 0));
}

bool is_weight(float value) {
    return value != 0;
}

Floats times(Floats weights, float factor) {
    for (float& weight : weights) weight *= factor;
    return weights;
}

/// 1 for an increasing function, -1 for a decreasing one, and 0 for one that is not monotonic.
float direction_of(const kernels::UnaryOp& unary_op, bool is_signed) {
    switch (unary_op.function) {
        case Function::HardSigmoid:
        case Function::Linear:
        case Function::Quantise: return sign(unary_op.alpha);
        case Function::ScaledTanh: return sign(unary_op.alpha * unary_op.beta);
        case Function::Abs: return is_signed ? 0 : 1;
        case Function::Reciprocal: return is_signed ? 0 : -1;
        case Function::Acos: return -1;
        case Function::IsNan:
        case Function::Tan:
        case Function::Cos:
        case Function::Sin: return 0;
        default: return 1;
    }
}

/// Whether arithmetic with the constant `k` is increasing (1), decreasing (-1) or neither (0).
float direction_of(Arithmetic arithmetic, float k, bool is_first, bool is_signed) {
    const float if_unsigned = is_signed ? 0 : 1;
    switch (arithmetic) {
        case Arithmetic::Sub: return is_first ? -1 : 1;
        case Arithmetic::Mul: return sign(k);
        case Arithmetic::Div: return is_first ? -sign(k) * if_unsigned : sign(k);
        case Arithmetic::Pow: return is_first ? sign(k - 1) : sign(k) * if_unsigned;
        default: return arithmetic > Arithmetic::PRelu ? 0 : 1;
    }
}

/// Whether `total` is the sum or maximum of `parts` or of their exponentials, or a function of
/// that. A softmax written as several operators divides by such a total, or subtracts it.
bool is_total_of(const Graph& graph, TensorId total, TensorId parts) {
    using enum kernels::Reduction;
    while (graph.made_by<op::Reduce>(total) == nullptr) {
        const Node* node = graph.producer(total);
        if (node == nullptr || node->inputs.size() > 1 ||
            !is_one_of<op::Unary, op::Binary, op::Reshape, op::Resample>(node->op))
            return false;
        total = node->inputs[0];
    }
    const kernels::Reduction reduction = graph.made_by<op::Reduce>(total)->reduction;
    if (reduction != Sum && reduction != Max && reduction != LogSum && reduction != LogSumExp)
        return false;
    const TensorId summed = graph.before_reshapes(graph.producer(total)->inputs[0]);
    if (summed == parts) return true;
    if (!unary_op_of(graph, summed, Function::Exp)) return false;
    // An exporter may compute the exponentials twice.
    const TensorId exponent = graph.producer(summed)->inputs[0];
    return exponent == parts || (unary_op_of(graph, parts, Function::Exp) != nullptr &&
                                 graph.producer(parts)->inputs[0] == exponent);
}

struct StepBack {
    using Result = std::optional<Earlier>;

    const Graph& graph;
    const Node& node;
    const Floats& weights;

    const TensorDesc& input() const { return graph.tensors[node.inputs[0]]; }
    Earlier same(Role role) const { return {node.inputs[0], weights, role}; }

    Result operator()(const auto& /*other*/) const { return std::nullopt; }
    Result operator()(const op::Reshape& /*reshape*/) const { return same(Role::Renames); }
    Result operator()(const op::Softmax& /*softmax*/) const { return same(Role::Normalises); }

    Result operator()(const op::Unary& unary) const {
        using enum Function;
        const Function function = unary.unary_op.function;
        const float direction = direction_of(unary.unary_op, input().is_signed);
        if (direction == 0) return std::nullopt;
        Role role = Role::Rescales;
        if (function == Sigmoid || function == HardSigmoid || function == Tanh ||
            function == ScaledTanh || function == Softsign || function == Exp) {
            role = Role::Squashes;
        } else if (function == Clip) {
            role = Role::Rectifies;
        } else if (before_rounding(graph, node.output) != node.output ||
                   node.type == "DequantizeLinear" || node.type == "Cast") {
            role = Role::Renames;
        }
        return Earlier{node.inputs[0], times(weights, direction), role};
    }

    Result operator()(const op::Binary& binary) const {
        if (input().count() != std::ssize(weights)) return std::nullopt;
        if (node.inputs.size() == 2) {
            if (!is_total_of(graph, node.inputs[1], graph.before_reshapes(node.inputs[0])))
                return std::nullopt;
            if (binary.arithmetic == Arithmetic::Sub) return same(Role::Normalises);
            if (binary.arithmetic == Arithmetic::Div) return same(Role::Rescales);
            return std::nullopt;
        }
        Earlier earlier = same(Role::Rescales);
        for (int i = 0; i < std::ssize(weights); ++i) {
            if (weights[i] == 0) continue;
            earlier.weights[i] *= direction_of(binary.arithmetic, constant_operand(node, i).value(),
                                               node.constants[0] != nullptr, input().is_signed);
        }
        return earlier;
    }

    Result operator()(const op::Permute& permute) const {
        Earlier earlier{node.inputs[0], weights, Role::Renames, true};
        for (int i = 0; i < std::ssize(weights); ++i)
            earlier.weights[permute.strided.offset(i)] = weights[i];
        return earlier;
    }

    /// Slicing, gathering and enlarging. A mean of several scores is a new score.
    Result operator()(const op::Resample& resample) const {
        Earlier earlier{node.inputs[0], weights, Role::Rescales, true};
        for (const kernels::AxisMap& map : *resample.maps | std::views::reverse) {
            if (map.outputs() < map.input.length && std::ssize(map.taps) > map.outputs())
                return std::nullopt;
            const int inner = map.input.inner;
            Floats before(map.input.count(), 0.0F);
            for (int i = 0; i < std::ssize(earlier.weights); ++i) {
                const int place = i / inner % map.outputs();
                const int start = map.input.start(i / inner / map.outputs() * inner + i % inner);
                for (int tap = map.starts[place]; tap < map.starts[place + 1]; ++tap) {
                    before[start + map.taps[tap].source * inner] +=
                        map.taps[tap].weight * earlier.weights[i];
                }
            }
            earlier.weights = std::move(before);
        }
        return earlier;
    }

    Result operator()(const op::Concat& concat) const {
        Result found;
        auto input = node.inputs.begin();
        for (int part = 0; part < std::ssize(concat.parts); ++part) {
            if (node.constants[part]) continue;
            Earlier earlier{*input++, {}, Role::Renames, true};
            const int start = concat.start_of(part);
            const int width = concat.width();
            for (int run = 0; run < concat.runs; ++run) {
                const auto first = weights.begin() + (run * width + start);
                earlier.weights.insert(earlier.weights.end(), first,
                                       first + concat.parts[part].length);
            }
            if (std::ranges::none_of(earlier.weights, is_weight)) continue;
            if (found) return std::nullopt;
            found = std::move(earlier);
        }
        return found;
    }
};

/// Follows a target back to its logit. `weights` has one for each value of `tensor`. With
/// `keeps_order`, the result's values lie in the same places, and are monotonically related.
Earlier before_activation(const Graph& graph, TensorId tensor, Floats weights, bool keeps_order) {
    const std::vector<Rectifier> rectifiers = rectifiers_of(graph);
    Earlier at{tensor, std::move(weights), Role::Renames};
    Earlier logit = at;
    bool is_same_score = true;  // Nothing but renaming lies between `at` and `logit`.
    while (const Node* node = graph.producer(at.tensor)) {
        const Rectifier* rectifier = rectifier_ending_at(rectifiers, at.tensor);
        const bool rectifies = rectifier != nullptr && quantiser_of(graph, at.tensor) == nullptr;
        std::optional<Earlier> earlier =
            rectifies ? Earlier{rectifier->input, at.weights, Role::Rectifies}
                      : std::visit(StepBack{graph, *node, at.weights}, node->op);
        if (!earlier || std::ranges::none_of(earlier->weights, is_weight) ||
            (keeps_order && earlier->moves)) {
            break;
        }
        at = std::move(*earlier);
        const bool is_last_activation =
            at.role == Role::Rectifies && is_same_score && logit.role == Role::Renames;
        const bool is_earlier_logit = at.role == Role::Normalises || is_last_activation ||
                                      (at.role == Role::Squashes && logit.role < Role::Squashes) ||
                                      (at.role == Role::Renames && is_same_score && !at.moves);
        if (is_earlier_logit && (!keeps_order || at.weights[0] > 0)) {
            logit = {at.tensor, at.weights, std::max(at.role, logit.role)};
            is_same_score = true;
        } else if (at.role != Role::Renames) {
            is_same_score = false;
        }
    }
    return logit;
}

}  // namespace

TensorId scores_of(const Model& model) {
    const Graph& graph = *model.graph;
    for (const Node* node = graph.producer(model.output()); node != nullptr;
         node = graph.producer(node->inputs[0])) {
        if (const auto* reduce = std::get_if<op::Reduce>(&node->op)) {
            const bool picks_class =
                (reduce->reduction == kernels::Reduction::FirstArgMax ||
                 reduce->reduction == kernels::Reduction::LastArgMax) &&
                reduce->rows.length == graph.tensors[node->inputs[0]].layout().channels;
            return picks_class ? node->inputs[0] : model.output();
        }
        if (!is_one_of<op::Reshape, op::Unary, op::Resample>(node->op)) break;
    }
    return model.output();
}

bool predicts_classes(const Model& model) {
    return model.gives_classes() && scores_of(model) == model.output();
}

bool gives_class_maps(const Model& model) {
    const TensorDesc& scores = model.graph->tensors[scores_of(model)];
    return !scores.tokens &&
           (scores.is_one_feature_stack() || has_maps(*model.graph, scores_of(model)));
}

bool gives_one_logit(const Model& model) {
    return model.card.is_binary && predicts_classes(model);
}

int explainable_classes(const Model& model) {
    if (gives_one_logit(model)) return 2;
    if (model.ends_in_tail()) return 0;
    const TensorDesc& scores = model.graph->tensors[scores_of(model)];
    const auto long_axes = std::ranges::count_if(scores.shape, [](auto size) { return size > 1; });
    return gives_class_maps(model) || long_axes <= 1 ? scores.layout().channels : 0;
}

Target logit_of(const Model& model, int class_index, std::span<const float> region) {
    const TensorDesc& scores = model.graph->tensors[scores_of(model)];
    const int plane = scores.layout().plane();
    Floats weights(scores.count(), 0.0F);
    if (gives_one_logit(model)) {
        weights[0] = class_index == 1 ? 1 : -1;
    } else if (!region.empty()) {
        std::ranges::copy(region, &weights[std::size_t{1} * class_index * plane]);
    } else {
        std::fill_n(&weights[std::size_t{1} * class_index * plane], plane, 1.0F);
    }
    const Earlier logit =
        before_activation(*model.graph, scores_of(model), std::move(weights), false);
    const auto first = std::ranges::find_if(logit.weights, is_weight);
    const auto end = std::ranges::find_if(logit.weights | std::views::reverse, is_weight).base();
    return {logit.tensor, static_cast<int>(first - logit.weights.begin()), Floats(first, end)};
}

TensorId logits_of(const Model& model) {
    const TensorId scores = scores_of(model);
    return before_activation(*model.graph, scores,
                             Floats(model.graph->tensors[scores].count(), 1.0F), true)
        .tensor;
}

int top_class_in(const Model& model, std::span<const float> scores,
                 const std::optional<Field>& content) {
    if (gives_one_logit(model)) return top_predictions(scores, model, 1).at(0).index;
    if (predicts_classes(model)) {
        const auto rank = [](float score) {
            return std::pair(!std::isnan(score), std::isnan(score) ? 0 : score);
        };
        return static_cast<int>(std::ranges::max_element(scores, {}, rank) - scores.begin());
    }
    const MapLayout layout = model.graph->tensors[scores_of(model)].layout();
    const MapLayout input = model.input().layout();
    const auto overlaps = [](std::size_t cell, std::size_t cells, int first, int last, int pixels) {
        return (cell + 1) * pixels > first * cells && cell * pixels < (last + 1) * cells;
    };
    const auto counts = [&](std::size_t i, const Field& field) {
        return overlaps(i / layout.width % layout.height, layout.height, field.top, field.bottom,
                        input.height) &&
               overlaps(i % layout.width, layout.width, field.left, field.right, input.width);
    };
    const std::size_t plane = layout.plane();
    std::vector<int> wins(layout.channels);
    for (std::size_t i = 0; i < plane; ++i) {
        if (content && !counts(i, *content)) continue;
        int winner = 0;
        for (int channel = 1; channel < layout.channels; ++channel) {
            if (scores[channel * plane + i] > scores[winner * plane + i]) winner = channel;
        }
        ++wins[winner];
    }
    return static_cast<int>(std::ranges::max_element(wins) - wins.begin());
}

bool has_top_class(const Model& model) {
    if (scores_of(model) != model.output() || model.task == Task::Segment) return true;
    if (!gives_class_maps(model)) return model.gives_classes() || explainable_classes(model) == 1;
    // Coarser maps may be a detector's, whose channels hold boxes too.
    const MapLayout scores = model.graph->tensors[scores_of(model)].layout();
    return scores.channels == 1 || scores.plane() >= model.input().layout().plane();
}

Unit first_unit_of(const Graph& graph, const Target& target) {
    const ValueOrder order = graph.tensors[target.tensor].order();
    return {target.tensor, order.channel_at(target.first), order.position_at(target.first)};
}

Target target_of(const Graph& graph, const Unit& unit) {
    return {
        unit.tensor, graph.tensors[unit.tensor].order().index_of(unit.channel, unit.position), {1}};
}

Target channel_target(const Graph& graph, TensorId tensor, int channel) {
    const ValueOrder order = graph.tensors[tensor].order();
    const int plane = graph.tensors[tensor].layout().plane();
    Target target{tensor, order.index_of(channel, 0), Floats((plane - 1) * order.step() + 1, 0.0F)};
    for (int i = 0; i < plane; ++i) target.weights[i * order.step()] = 1;
    return target;
}

float value_of(const Target& target, std::span<const float> values) {
    return static_cast<float>(std::inner_product(target.weights.begin(), target.weights.end(),
                                                 values.begin() + target.first, 0.0));
}

}  // namespace convscope
