#include "engine/runtime/plan/backward.hpp"

#include <algorithm>
#include <array>

#include "engine/graph/lowering.hpp"
#include "engine/graph/rectifiers.hpp"
#include "kernels/registry.hpp"

namespace convscope {
namespace {

using kernels::Gate;

/// A backward step that multiplies the gradient by `slope`.
kernels::UnaryProblem along_line(int count, float slope, Gate gate) {
    return {count, {kernels::Function::Linear, slope}, gate};
}

bool has_gradient(const Node& node) {
    const auto* pool = std::get_if<op::MaxPool>(&node.op);
    return pool ? pool->result == kernels::MaxPoolProblem::Result::Value
                : !is_one_of<op::Constant, op::TopK>(node.op);
}

bool is_staircase(const Node& node) {
    if (const auto* reduce = std::get_if<op::Reduce>(&node.op))
        return gives_index(reduce->reduction);
    if (const auto* binary = std::get_if<op::Binary>(&node.op))
        return is_comparison(binary->arithmetic);
    using enum kernels::Function;
    const auto* unary = std::get_if<op::Unary>(&node.op);
    constexpr std::array kFlat{Ceil, Floor, IsNan, Round, Sign, Truncate, Whole, Wrap};
    return unary != nullptr && std::ranges::count(kFlat, unary->unary_op.function) > 0;
}

/// Plans the backward steps. A BackwardEdge whose input is the node's own output prepares for the
/// node's other edges, and runs before them.
class BackwardPlanner {
    using Edges = std::vector<BackwardEdge>;

public:
    explicit BackwardPlanner(Plan& plan)
        : plan_(plan),
          graph_(*plan.graph),
          rectifiers_(rectifiers_of(graph_)),
          readers_(consumers_through_reshapes(graph_)),
          spare_(2 * plan.arena_floats) {
        plan.gradient_shift = plan.arena_floats;
        plan.arena_floats = spare_;
    }

    void add_node(const Node& node) {
        const auto forward = lower(graph_, node, plan_.batch);
        if (!forward || !has_gradient(node)) return;
        const int count = static_cast<int>(plan_.count(node.output));
        const Edges plain = quantiser_of(graph_, node.output) != nullptr
                                ? straight_through(node)
                                : add_edges(node, *forward);
        Edges guided = plain;
        Edges deconv = plain;
        if (is_one_of<op::Lcn, op::Lrn>(node.op))
            deconv = add_edges(node, kernels::ReluProblem{count, Gate::Open});
        if (const Rectifier* rectifier = rectifier_ending_at(rectifiers_, node.output)) {
            const auto positive = along_line(count, rectifier->slope, Gate::ActiveAndPositive);
            deconv = {add_way(step_back(node, positive), rectifier->input)};
            if (is_one_of<op::Relu>(node.op)) {
                guided = add_edges(node, kernels::ReluProblem{count, Gate::ActiveAndPositive});
            } else {
                guided.insert(guided.begin(),
                              in_place(node, along_line(count, 1, Gate::ActiveAndPositive)));
            }
        }
        plan_.backward_edges[{Rule::Gradient, node.output}] = plain;
        plan_.backward_edges[{Rule::Guided, node.output}] = guided;
        plan_.backward_edges[{Rule::Deconv, node.output}] = deconv;
    }

private:
    std::int64_t gradient_of(TensorId tensor) const {
        return plan_.gradient_shift + plan_.offsets[tensor];
    }

    int add(Step step) {
        plan_.steps.push_back(std::move(step));
        return static_cast<int>(plan_.steps.size()) - 1;
    }

    Step step_back(const Node& node, const kernels::Problem& problem) const {
        return {.name = graph_.tensors[node.output].name,
                .problem = problem,
                .variant = kernels::backward_variants_for(plan_.device, problem).back(),
                .node = &node,
                .output = node.output,
                .parameters = parameters_of(node.op),
                .offsets = {.input = gradient_of(node.output),
                            .forward_input = plan_.offsets[node.inputs[0]],
                            .forward_output = plan_.offsets[node.output],
                            .operands = plan_.operand_offsets(node)}};
    }

    BackwardEdge in_place(const Node& node, const kernels::Problem& problem) {
        Step step = step_back(node, problem);
        step.offsets.output = step.offsets.input;
        return {node.output, add(step)};
    }

    BackwardEdge add_way(Step step, TensorId input) {
        step.offsets.output = gradient_of(input);
        BackwardEdge edge{input, add(step)};
        if (readers_[graph_.before_reshapes(input)].size() == 1) return edge;
        step.offsets.output = spare_;
        edge.adding = {add(step), add(addition_to(input))};
        return edge;
    }

    Edges add_edges(const Node& node, const kernels::Problem& problem) {
        Step step = step_back(node, problem);
        Edges edges;
        if (is_one_of<op::MaxPool>(node.op)) break_ties(step, edges);
        step.operand = -1;
        for (const TensorId input : node.inputs) {
            ++step.operand;
            while (!node.constants.empty() && node.constants[step.operand]) ++step.operand;
            if (plan_.count(input) > 0) edges.push_back(add_way(step, input));
        }
        return edges;
    }

    /// The straight-through estimator: the gradient passes as if nothing were rounded or saturated.
    /// Only an activation that was folded into the quantiser stops it.
    Edges straight_through(const Node& node) {
        const int count = static_cast<int>(plan_.count(node.output));
        const float scale = quantiser_of(graph_, node.output)->alpha;
        Edges edges = add_edges(node, along_line(count, 1 / scale, Gate::Active));
        if (const auto clip = folded_clip(graph_, node.output))
            edges.insert(edges.begin(), in_place(node, kernels::UnaryProblem{count, *clip}));
        return edges;
    }

    /// Quantisation creates ties in a max pool's window, so the unrounded values pick the winner.
    void break_ties(Step& back, Edges& edges) {
        const TensorId rounded = back.node->inputs[0];
        const TensorId exact = before_rounding(graph_, rounded);
        if (exact == rounded) return;
        // Each result gets its own scratch space, after that for a branch's gradient.
        std::int64_t room = spare_;
        const auto prepare = [&](const kernels::Problem& problem, std::int64_t input) {
            room += kernels::divide_up<std::int64_t>(plan_.count(rounded), Plan::kArenaRow) *
                    Plan::kArenaRow;
            plan_.arena_floats =
                std::max(plan_.arena_floats, room + kernels::footprint(problem).outputs);
            edges.emplace_back(back.output,
                               add({.name = back.name,
                                    .problem = problem,
                                    .variant = kernels::variants_for(plan_.device, problem).back(),
                                    .output = back.output,
                                    .offsets = {.input = input, .output = room}}));
            return room;
        };
        std::int64_t& values = back.offsets.forward_input;
        values = plan_.offsets[exact];
        if (const auto clip = folded_clip(graph_, levels_of(graph_, rounded).value()))
            values =
                prepare(kernels::UnaryProblem{static_cast<int>(plan_.count(exact)), *clip}, values);
        back.offsets.forward_output = prepare(back.problem, values);
    }

    Step addition_to(TensorId tensor) {
        const std::int64_t count = plan_.count(tensor);
        plan_.arena_floats = std::max(plan_.arena_floats, spare_ + count);
        const kernels::StridedIndex all{1, {static_cast<int>(count)}, {1}};
        const kernels::BinaryProblem sum{kernels::Arithmetic::Add, {all, all}};
        return {
            .name = graph_.tensors[tensor].name,
            .problem = sum,
            .variant = kernels::variants_for(plan_.device, sum).back(),
            .output = tensor,
            .offsets = {.output = gradient_of(tensor), .operands = {gradient_of(tensor), spare_}}};
    }

    Plan& plan_;
    const Graph& graph_;
    std::vector<Rectifier> rectifiers_;
    Consumers readers_;
    std::int64_t spare_;
};

}  // namespace

void add_backward_steps(Plan& plan) {
    BackwardPlanner planner(plan);
    for (const Node& node : plan.graph->nodes) planner.add_node(node);
}

Route route_back(const Plan& plan, Rule rule, TensorId from, TensorId to) {
    const Graph& graph = *plan.graph;
    std::vector<bool> follows(graph.tensors.size());
    follows[to] = true;
    for (TensorId tensor = to + 1; tensor <= from; ++tensor) {
        follows[tensor] = std::ranges::any_of(graph.producer(tensor)->inputs,
                                              [&](TensorId t) { return follows[t]; });
    }
    if (!follows[from]) return {};

    // A reshape shares its source's gradient, so the source's steps carry both.
    std::vector<bool> has_signal(graph.tensors.size());
    has_signal[graph.before_reshapes(from)] = true;
    Route route;
    for (TensorId tensor = from; tensor > to; --tensor) {
        const auto edges = plan.backward_edges.find({rule, tensor});
        if (!has_signal[tensor] || edges == plan.backward_edges.end()) continue;
        route.stops.push_back({tensor, static_cast<int>(route.steps.size())});
        for (const BackwardEdge& edge : edges->second) {
            if (edge.input == tensor) route.steps.push_back(edge.overwriting);
            if (edge.input == tensor || !follows[edge.input]) continue;
            const TensorId memory = graph.before_reshapes(edge.input);
            if (has_signal[memory]) {
                route.steps.insert(route.steps.end(), edge.adding.begin(), edge.adding.end());
            } else {
                route.steps.push_back(edge.overwriting);
            }
            has_signal[memory] = true;
        }
    }
    route.arrives = has_signal[graph.before_reshapes(to)];
    return route;
}

std::optional<TensorId> gradient_barrier(const Graph& graph, TensorId from, TensorId to) {
    std::vector<bool> has_signal(graph.tensors.size());
    has_signal[from] = true;
    std::optional<TensorId> barrier;
    for (TensorId tensor = from; tensor > to; --tensor) {
        if (!has_signal[tensor]) continue;
        const Node& node = *graph.producer(tensor);
        if (!has_gradient(node) || is_staircase(node)) {
            barrier = tensor;
            continue;
        }
        for (const TensorId input : node.inputs) has_signal[input] = true;
    }
    return has_signal[to] ? std::nullopt : barrier;
}

}  // namespace convscope
