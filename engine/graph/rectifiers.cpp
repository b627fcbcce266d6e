#include "engine/graph/rectifiers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "engine/graph/structure.hpp"
#include "kernels/common/elementwise.hpp"

namespace convscope {
namespace {

using kernels::Arithmetic;
using kernels::Function;

// The most operators in one rectifier. The tanh form of GELU has about 40 when it is quantised.
constexpr std::size_t kMostSteps = 64;

bool is_near(float value, float wanted, float share) {
    return std::abs(value - wanted) <= share * std::abs(wanted);
}

bool is_arithmetic(const Graph& graph, TensorId tensor, Arithmetic arithmetic) {
    const auto* binary = graph.made_by<op::Binary>(tensor);
    return binary != nullptr && binary->arithmetic == arithmetic;
}

/// A hard sigmoid is written as clip(x + 3, 0, 6) / 6, or as clip(0.2 * x + 0.5, 0, 1).
bool is_centred_for(const Graph& graph, TensorId tensor, float high) {
    tensor = before_rounding(graph, tensor);
    if (!is_arithmetic(graph, tensor, Arithmetic::Add)) return false;
    return std::ranges::any_of(graph.producer(tensor)->constants, [=](const SharedTensor& shift) {
        return shift && shift->values.size() == 1 && is_near(2 * shift->values[0], high, 0.01F);
    });
}

std::optional<Rectifier> as_one_operator(const Graph& graph, const Node& node) {
    Rectifier found{node.inputs[0], node.output};
    const auto unless_a_limit = [&](float low, float high) {
        const bool rectifies = low == 0 && follows_filters(graph, found.input) &&
                               !is_centred_for(graph, found.input, high);
        return rectifies ? std::optional(found) : std::nullopt;
    };
    if (const auto clip = folded_clip(graph, node.output)) {
        found.slope = 1 / quantiser_of(graph, node.output)->alpha;
        return unless_a_limit(clip->low, clip->high);
    }
    if (const auto* unary = std::get_if<op::Unary>(&node.op);
        unary != nullptr && unary->unary_op.function == Function::Clip) {
        return unless_a_limit(unary->unary_op.low, unary->unary_op.high);
    }
    if (is_rectifier(node.op)) return found;
    if (node.inputs.size() != 1 ||
        graph.tensors[found.input].count() != graph.tensors[node.output].count())
        return std::nullopt;
    if (is_arithmetic(graph, node.output, Arithmetic::PRelu) && node.constants[1]) return found;
    if (!is_arithmetic(graph, node.output, Arithmetic::Max)) return std::nullopt;
    return unless_a_limit(
        largest_finite_magnitude(node.constants[node.constants[0] ? 0 : 1]->values), INFINITY);
}

/// Whether the node is elementwise, with no broadcasting except of constants.
bool is_pointwise(const Graph& graph, const Node& node) {
    const std::int64_t count = graph.tensors[node.output].count();
    return count > 0 && is_one_of<op::Relu, op::Unary, op::Binary, op::Reshape>(node.op) &&
           std::ranges::all_of(node.inputs,
                               [&](TensorId t) { return graph.tensors[t].count() == count; });
}

/// Finds elementwise branches that fork at one tensor and meet in `join`, as in x * sigmoid(x).
std::optional<Rectifier> branches_of(const Graph& graph, const Node& join) {
    if (join.inputs.size() != 2 || !is_pointwise(graph, join)) return std::nullopt;
    std::set<TensorId> open(join.inputs.begin(), join.inputs.end());
    std::vector<TensorId> inner;
    while (open.size() > 1) {
        const Node& node = *graph.producer(open.extract(std::prev(open.end())).value());
        if (!is_pointwise(graph, node) || inner.size() == kMostSteps) return std::nullopt;
        inner.push_back(node.output);
        open.insert(node.inputs.begin(), node.inputs.end());
    }
    std::ranges::reverse(inner);
    for (const TensorId step : inner) {
        for (const TensorId reader : graph.tensors[step].read_by) {
            if (reader != join.output && !std::ranges::binary_search(inner, reader))
                return std::nullopt;
        }
    }
    return Rectifier{*open.begin(), join.output, inner};
}

/// Evaluates an elementwise node for its first element, ignoring quantisation.
float value_of(const Graph& graph, const Node& node, const std::map<TensorId, float>& known) {
    const float x = known.at(node.inputs[0]);
    if (const auto* binary = std::get_if<op::Binary>(&node.op)) {
        const float other = constant_operand(node).value_or(known.at(node.inputs.back()));
        return node.constants[0] ? kernels::evaluate(binary->arithmetic, other, x)
                                 : kernels::evaluate(binary->arithmetic, x, other);
    }
    if (const kernels::UnaryOp* levels = quantiser_of(graph, node.output)) {
        const auto clip = folded_clip(graph, node.output);
        return (clip ? kernels::evaluate(*clip, x) : x) / levels->alpha + levels->beta;
    }
    if (const auto* unary = std::get_if<op::Unary>(&node.op))
        return kernels::evaluate(unary->unary_op, x);
    return is_one_of<op::Relu>(node.op) ? kernels::rectify(x) : x;
}

/// Recognises a rectifier made of several operators by evaluating it, as exporters differ. It must
/// be 0 at 0, a rising line for large x, and off that line for very negative x.
std::optional<Rectifier> as_several_operators(const Graph& graph, const Node& join) {
    std::optional<Rectifier> found = branches_of(graph, join);
    if (!found) return std::nullopt;
    const kernels::UnaryOp* levels = quantiser_of(graph, graph.before_reshapes(found->input));
    const kernels::UnaryOp grid = levels != nullptr ? *levels : kernels::UnaryOp{};
    const auto at = [&](float x) {
        std::map<TensorId, float> known{{found->input, x / grid.alpha + grid.beta}};
        for (const TensorId step : found->inner)
            known[step] = value_of(graph, *graph.producer(step), known);
        return value_of(graph, join, known);
    };
    constexpr float kFar = 30;
    float slope = at(kFar) / kFar;
    const bool rectifies = slope > 0 && std::abs(at(0)) < 0.01F * slope &&
                           is_near(at(2 * kFar), 2 * at(kFar), 0.01F) &&
                           !is_near(at(-kFar), -at(kFar), 0.01F);
    // x + relu(x) is a skip connection around a ReLU, and not a rectifier of its own.
    const bool is_shortcut = is_arithmetic(graph, join.output, Arithmetic::Add) && slope > 1.01F &&
                             std::ranges::any_of(found->inner, [&](TensorId step) {
                                 return is_rectifier(graph.producer(step)->op);
                             });
    if (!rectifies || is_shortcut) return std::nullopt;

    // GELU's factor of 1/2 and hard swish's 1/6 may be applied after the branches join.
    if (const auto next = graph.consumers(join.output); next.size() == 1) {
        const bool divides = is_arithmetic(graph, next[0]->output, Arithmetic::Div);
        const bool scales = divides || is_arithmetic(graph, next[0]->output, Arithmetic::Mul);
        const float factor = scales ? constant_operand(*next[0]).value_or(0) : 0;
        if (!is_near(slope, 1, 0.01F) && is_pointwise(graph, *next[0]) &&
            is_near(divides ? slope / factor : slope * factor, 1, 0.01F)) {
            found->inner.push_back(join.output);
            found->output = next[0]->output;
            slope = 1;
        }
    }
    found->slope = slope * grid.alpha;
    return found;
}

}  // namespace

std::vector<Rectifier> rectifiers_of(const Graph& graph) {
    std::map<TensorId, Rectifier> by_output;
    for (const Node& node : graph.nodes) {
        if (const auto single = as_one_operator(graph, node)) by_output[node.output] = *single;
        const std::optional<Rectifier> several = as_several_operators(graph, node);
        if (!several || std::ranges::any_of(several->inner, [&](TensorId step) {
                return by_output.contains(step) && !by_output[step].inner.empty();
            })) {
            continue;
        }
        // The Softplus within Mish is no rectifier of its own.
        for (const TensorId step : several->inner) by_output.erase(step);
        by_output[several->output] = *several;
    }
    std::vector<Rectifier> all;
    all.reserve(by_output.size());
    for (auto& [output, rectifier] : by_output) all.push_back(std::move(rectifier));
    return all;
}

const Rectifier* rectifier_ending_at(const std::vector<Rectifier>& rectifiers, TensorId output) {
    const auto found = std::ranges::lower_bound(rectifiers, output, {}, &Rectifier::output);
    return found != rectifiers.end() && found->output == output ? &*found : nullptr;
}

const kernels::UnaryOp* unary_op_of(const Graph& graph, TensorId tensor, Function function) {
    const auto* unary = graph.made_by<op::Unary>(tensor);
    return unary != nullptr && unary->unary_op.function == function ? &unary->unary_op : nullptr;
}

const kernels::UnaryOp* quantiser_of(const Graph& graph, TensorId tensor) {
    return unary_op_of(graph, tensor, Function::Quantise);
}

std::optional<kernels::UnaryOp> folded_clip(const Graph& graph, TensorId levels) {
    const kernels::UnaryOp* unary_op = quantiser_of(graph, levels);
    // A scale of one marks the rounding step within a quantiser whose scale is computed.
    if (unary_op == nullptr || unary_op->alpha <= 0 || unary_op->alpha == 1) return std::nullopt;
    const TensorId real = graph.producer(levels)->inputs[0];
    if (!graph.tensors[real].is_signed || !follows_filters(graph, real)) return std::nullopt;
    const float low = (unary_op->low - unary_op->beta) * unary_op->alpha;
    const float high = (unary_op->high - unary_op->beta) * unary_op->alpha;
    // A calibrated range is never a round number, while ReLU6's and Hardtanh's are.
    constexpr std::array kWidths{1.0F, 2.0F, 6.0F};
    if (std::ranges::any_of(kWidths,
                            [&](float width) { return is_near(high - low, width, 1e-5F); }))
        return kernels::UnaryOp{.function = Function::Clip, .low = low, .high = high};
    if (low != 0) return std::nullopt;
    return kernels::UnaryOp{.function = Function::Clip, .high = INFINITY};
}

std::optional<TensorId> levels_of(const Graph& graph, TensorId tensor) {
    const auto* unary = graph.made_by<op::Unary>(tensor);
    if (unary == nullptr) return std::nullopt;
    if (unary->unary_op.function == Function::Linear && unary->unary_op.alpha > 0)
        tensor = graph.before_reshapes(graph.producer(tensor)->inputs[0]);
    return quantiser_of(graph, tensor) != nullptr ? std::optional(tensor) : std::nullopt;
}

TensorId before_rounding(const Graph& graph, TensorId tensor) {
    const std::optional<TensorId> levels = levels_of(graph, tensor);
    return levels ? graph.producer(*levels)->inputs[0] : tensor;
}

std::optional<float> constant_operand(const Node& node, int index) {
    const auto& binary = std::get<op::Binary>(node.op);
    for (const int operand : {0, 1}) {
        if (node.constants[operand])
            return node.constants[operand]->values[binary.indexers[operand].offset(index)];
    }
    return std::nullopt;
}

}  // namespace convscope
