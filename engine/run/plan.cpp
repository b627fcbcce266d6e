#include "engine/run/plan.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/graph/lowering.hpp"
#include "engine/run/backward.hpp"
#include "kernels/scalar.hpp"

namespace convscope {
namespace {

constexpr std::int64_t kAlignmentFloats = 64;

std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
    return kernels::divide_up(value, multiple) * multiple;
}

/// The ReLU that a layer's kernel can apply as it stores its sums.
std::optional<TensorId> fusable_relu(const Graph& graph, const Node& node) {
    if (!is_one_of<op::Conv, op::Dense>(node.op)) return std::nullopt;
    for (const Node* consumer : graph.consumers(node.output)) {
        if (std::holds_alternative<op::Relu>(consumer->op)) return consumer->output;
    }
    return std::nullopt;
}

std::vector<Step> choose_steps(const Plan& plan) {
    const Graph& graph = *plan.graph;
    std::vector<Step> steps;
    std::vector<bool> fused(graph.tensors.size());
    for (const Node& node : graph.nodes) {
        const auto problem = lower(graph, node, plan.batch);
        if (!problem || fused[node.output]) continue;
        const kernels::Ladder ladder = kernels::ladder(plan.device, *problem);
        if (ladder.empty()) throw MachineError("this build of convscope has no CUDA kernels");
        Step step{.name = graph.tensors[node.output].name,
                  .problem = *problem,
                  .variant = ladder.back(),
                  .node = &node,
                  .output = node.output,
                  .rectified = fusable_relu(graph, node),
                  .parameters = parameters_of(node.op)};
        if (step.rectified) {
            fused[*step.rectified] = true;
            step.name += "+" + graph.tensors[*step.rectified].name;
        }
        steps.push_back(std::move(step));
    }
    return steps;
}

/// For each tensor, the one whose memory it uses. A reshape uses its input's, and a fused ReLU
/// overwrites the sums if nothing else wants them.
std::vector<TensorId> choose_owners(const Plan& plan) {
    const Graph& graph = *plan.graph;
    std::vector<TensorId> owners(graph.tensors.size());
    std::iota(owners.begin(), owners.end(), 0);
    for (const Step& step : plan.steps) {
        if (step.rectified && !plan.kept[step.output] && graph.consumers(step.output).size() == 1) {
            owners[*step.rectified] = step.output;
        }
    }
    for (const Node& node : graph.nodes) {
        if (graph.made_by<op::Reshape>(node.output)) owners[node.output] = owners[node.inputs[0]];
    }
    return owners;
}

/// Puts each tensor in the first gap that is free from the step that writes it to its last use.
void place_tensors(Plan& plan) {
    constexpr int kForever = std::numeric_limits<int>::max();
    const std::vector<TensorId> owners = choose_owners(plan);
    std::vector<int> last_use(owners.size());
    for (int i = 0; i < std::ssize(plan.steps); ++i) {
        for (const TensorId input : plan.steps[i].node->inputs) last_use[owners[input]] = i;
    }
    for (TensorId tensor = 0; tensor < std::ssize(owners); ++tensor) {
        // The input always stays, so that a pass can be replayed.
        if (plan.kept[tensor] || tensor == Graph::kInput) last_use[owners[tensor]] = kForever;
    }

    plan.offsets.assign(owners.size(), 0);
    std::map<std::int64_t, TensorId> live;  // By offset.
    const auto room = [&](TensorId t) { return round_up(plan.count(t), kAlignmentFloats); };
    const auto place = [&](TensorId tensor) {
        if (owners[tensor] != tensor) return;
        std::int64_t offset = 0;
        for (const auto& [start, other] : live) {
            if (offset + room(tensor) <= start) break;
            offset = start + room(other);
        }
        plan.offsets[tensor] = offset;
        live[offset] = tensor;
        plan.arena_floats = std::max(plan.arena_floats, offset + room(tensor));
    };
    place(Graph::kInput);
    for (int i = 0; i < std::ssize(plan.steps); ++i) {
        const Step& step = plan.steps[i];
        place(step.output);
        if (step.rectified) place(*step.rectified);
        std::erase_if(live, [&](const auto& entry) { return last_use[entry.second] <= i; });
    }
    for (std::size_t t = 0; t < owners.size(); ++t) plan.offsets[t] = plan.offsets[owners[t]];
    plan.arena_floats = round_up(std::max<std::int64_t>(plan.arena_floats, 1), Plan::kArenaRow);
}

void locate_buffers(const Plan& plan, Step& step) {
    step.offsets = {.input = plan.offsets[step.node->inputs[0]],
                    .output = plan.offsets[step.output],
                    .rectified = step.rectified ? plan.offsets[*step.rectified] : -1,
                    .operands = plan.operand_offsets(*step.node)};
}

}  // namespace

std::int64_t Step::bytes() const {
    const kernels::Footprint size = kernels::footprint(problem);
    const std::int64_t written = size.outputs * (rectified ? 2 : 1);
    return (size.inputs + size.weights + size.biases + written) * std::int64_t{sizeof(float)};
}

Shape Plan::shape(TensorId tensor) const {
    Shape stacked = graph->tensors[tensor].stored_shape();
    if (batch == 1) return stacked;
    if (stacked.empty()) return {batch};
    stacked[0] *= batch;
    return stacked;
}

std::vector<std::int64_t> Plan::operand_offsets(const Node& node) const {
    std::vector<std::int64_t> places;
    auto input = node.inputs.begin();
    places.reserve(node.constants.size());
    for (const SharedTensor& constant : node.constants)
        places.push_back(constant ? -1 : offsets[*input++]);
    return places;
}

Plan make_plan(std::shared_ptr<const Graph> graph, Device device, const PlanOptions& options) {
    Plan plan{.graph = std::move(graph), .device = device, .batch = options.batch};
    for (TensorId tensor = 0; tensor < plan.graph->tensor_count(); ++tensor) {
        if (plan.count(tensor) > kLargestTensor) {
            throw InputError(fmt::format("a batch of {} takes '{}' past the limit of {} values",
                                         plan.batch, plan.graph->tensors[tensor].name,
                                         kLargestTensor));
        }
        plan.kept.push_back(!options.keep || std::ranges::count(*options.keep, tensor) > 0);
    }
    plan.steps = choose_steps(plan);
    plan.forward_steps = static_cast<int>(plan.steps.size());
    place_tensors(plan);
    for (Step& step : plan.steps) locate_buffers(plan, step);
    if (options.with_backward) add_backward_steps(plan);
    for (const Step& step : plan.steps) {
        plan.workspace_floats = std::max(plan.workspace_floats, step.variant.workspace_floats);
    }
    return plan;
}

int batch_within(const Graph& graph, std::int64_t floats, int largest) {
    std::int64_t each = 1;
    for (const TensorInfo& tensor : graph.tensors) each += tensor.count();
    return static_cast<int>(std::clamp<std::int64_t>(floats / each, 1, largest));
}

}  // namespace convscope
