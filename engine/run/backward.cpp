#include "engine/run/backward.hpp"

#include <algorithm>

#include "engine/graph/lowering.hpp"
#include "engine/graph/structure.hpp"

namespace convscope {
namespace {

using kernels::Gate;

/// None where the rule is the true gradient.
std::optional<kernels::Problem> under_rule(Rule rule, const Node& node, kernels::Problem problem) {
    if (rule == Rule::Gradient) return std::nullopt;
    const auto count = static_cast<int>(kernels::footprint(problem).outputs);
    if (rule == Rule::Deconv && is_one_of<op::Lcn, op::Lrn>(node.op)) {
        return kernels::ReluProblem{count, Gate::Open};
    }
    if (!is_rectifier(node.op)) return std::nullopt;
    const Gate gate = rule == Rule::Guided ? Gate::ActiveAndPositive : Gate::Positive;
    if (const auto* unary = std::get_if<kernels::UnaryProblem>(&problem)) {
        return kernels::UnaryProblem{count, unary->curve, gate};
    }
    return kernels::ReluProblem{count, gate};
}

bool has_gradient(const Node& node) {
    const auto* pool = std::get_if<op::MaxPool>(&node.op);
    return pool ? pool->result == kernels::MaxPoolProblem::Result::Value
                : !is_one_of<op::Constant>(node.op);
}

class BackwardPlanner {
public:
    explicit BackwardPlanner(Plan& plan)
        : plan_(plan),
          graph_(*plan.graph),
          readers_(graph_.tensors.size()),
          spare_(2 * plan.arena_floats) {
        plan.gradient_shift = plan.arena_floats;
        plan.arena_floats = spare_;
        for (const Node& node : graph_.nodes) {
            if (is_one_of<op::Reshape>(node.op)) continue;
            for (const TensorId input : node.inputs) ++readers_[graph_.before_reshapes(input)];
        }
    }

    void add_node(const Node& node) {
        const auto forward = lower(graph_, node, plan_.batch);
        if (!forward || !has_gradient(node)) return;
        const std::vector<WayBack> plain = add_ways(node, *forward);
        for (const Rule rule : {Rule::Gradient, Rule::Guided, Rule::Deconv}) {
            const auto changed = under_rule(rule, node, *forward);
            plan_.ways_back[{rule, node.output}] = changed ? add_ways(node, *changed) : plain;
        }
    }

private:
    std::int64_t gradient_of(TensorId tensor) const {
        return plan_.gradient_shift + plan_.offsets[tensor];
    }

    int add(Step step) {
        plan_.steps.push_back(std::move(step));
        return static_cast<int>(plan_.steps.size()) - 1;
    }

    std::vector<WayBack> add_ways(const Node& node, const kernels::Problem& problem) {
        Step step{.name = graph_.tensors[node.output].name,
                  .problem = problem,
                  .variant = kernels::backward_ladder(plan_.device, problem).back(),
                  .node = &node,
                  .output = node.output,
                  .parameters = parameters_of(node.op),
                  .offsets = {.input = gradient_of(node.output),
                              .forward_input = plan_.offsets[node.inputs[0]],
                              .forward_output = plan_.offsets[node.output],
                              .operands = plan_.operand_offsets(node)},
                  .operand = -1};
        std::vector<WayBack> ways;
        for (const TensorId input : node.inputs) {
            ++step.operand;
            while (!node.constants.empty() && node.constants[step.operand]) ++step.operand;
            if (plan_.count(input) == 0) continue;
            step.offsets.output = gradient_of(input);
            WayBack& way = ways.emplace_back(input, add(step));
            if (readers_[graph_.before_reshapes(input)] == 1) continue;
            step.offsets.output = spare_;
            way.adding = {add(step), add(addition_to(input))};
        }
        return ways;
    }

    Step addition_to(TensorId tensor) {
        const std::int64_t count = plan_.count(tensor);
        plan_.arena_floats = std::max(plan_.arena_floats, spare_ + count);
        const kernels::Walk all{1, {static_cast<int>(count)}, {1}};
        const kernels::BinaryProblem sum{kernels::Arithmetic::Add, {all, all}};
        return {
            .name = graph_.tensors[tensor].name,
            .problem = sum,
            .variant = kernels::ladder(plan_.device, sum).back(),
            .output = tensor,
            .offsets = {.output = gradient_of(tensor), .operands = {gradient_of(tensor), spare_}}};
    }

    Plan& plan_;
    const Graph& graph_;
    std::vector<int> readers_;  ///< Of each tensor's memory.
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
        const auto ways = plan.ways_back.find({rule, tensor});
        if (!has_signal[tensor] || ways == plan.ways_back.end()) continue;
        for (const WayBack& way : ways->second) {
            if (!follows[way.input]) continue;
            const TensorId memory = graph.before_reshapes(way.input);
            if (has_signal[memory]) {
                route.steps.insert(route.steps.end(), way.adding.begin(), way.adding.end());
            } else {
                route.steps.push_back(way.overwriting);
            }
            has_signal[memory] = true;
        }
    }
    route.arrives = has_signal[graph.before_reshapes(to)];
    return route;
}

}  // namespace convscope
