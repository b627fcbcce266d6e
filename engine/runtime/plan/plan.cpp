#include "engine/runtime/plan/plan.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/graph/lowering.hpp"
#include "engine/runtime/plan/backward.hpp"
#include "kernels/common/scalar.hpp"
#include "kernels/registry.hpp"

namespace convscope {
namespace {

constexpr std::int64_t kAlignmentFloats = 64;
constexpr std::int64_t kLargestArena = std::int64_t{1} << 34;

std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
    return kernels::divide_up(value, multiple) * multiple;
}

/// The next layer, if it can be fused into the epilogue of the node's kernel.
const Node* fusable_follower(const Plan& plan, const Node& node) {
    const auto* pool = std::get_if<op::MaxPool>(&node.op);
    const bool takes_lcn = pool != nullptr &&
                           pool->result == kernels::MaxPoolProblem::Result::Value &&
                           plan.device == DeviceKind::Cuda;
    const bool takes_relu = is_one_of<op::Conv, op::Dense, op::Scale, op::Binary>(node.op);
    if (!takes_lcn && !takes_relu) return nullptr;
    for (const Node* consumer : plan.graph->consumers(node.output)) {
        if (takes_relu ? is_one_of<op::Relu>(consumer->op) : is_one_of<op::Lcn>(consumer->op))
            return consumer;
    }
    return nullptr;
}

Step make_step(const Plan& plan, const Node& node, kernels::Problem problem, const Node* follower) {
    if (auto* conv = std::get_if<kernels::ConvProblem>(&problem)) conv->precision = plan.precision;
    if (auto* dense = std::get_if<kernels::DenseProblem>(&problem))
        dense->precision = plan.precision;
    if (follower != nullptr && is_one_of<op::Lcn>(follower->op)) {
        problem = kernels::PoolLcnProblem{std::get<kernels::MaxPoolProblem>(problem)};
    }
    kernels::KernelVariants variants = kernels::variants_for(plan.device, problem);
    if (plan.weights_change)
        std::erase_if(variants, [](const kernels::Variant& v) { return v.packing.has_value(); });
    if (variants.empty()) throw MachineError("this build of convscope has no CUDA kernels");
    Step step{.name = plan.graph->tensors[node.output].name,
              .problem = problem,
              .variant = variants.back(),
              .node = &node,
              .output = node.output,
              .parameters = parameters_of(node.op)};
    if (follower) {
        step.fused = follower->output;
        step.name = fmt::format("{}+{}", step.name, plan.graph->tensors[follower->output].name);
    }
    return step;
}

std::vector<Step> choose_steps(const Plan& plan) {
    std::vector<Step> steps;
    std::vector<bool> is_made(plan.graph->tensors.size());
    for (const Node& node : plan.graph->nodes) {
        const auto problem = lower(*plan.graph, node, plan.batch);
        if (!problem || is_made[node.output]) continue;
        const Step& step =
            steps.emplace_back(make_step(plan, node, *problem, fusable_follower(plan, node)));
        if (step.fused) is_made[*step.fused] = true;
    }
    return steps;
}

/// Adds a separate step for each fused layer, so that an ablation can act between the two.
void add_unfused_steps(Plan& plan) {
    for (int i = 0; i < plan.forward_steps; ++i) {
        if (!plan.steps[i].fused) continue;
        const Node& node = *plan.graph->producer(plan.steps[i].fused.value());
        plan.unfused_steps[node.output] = static_cast<int>(plan.steps.size());
        plan.steps.push_back(
            make_step(plan, node, lower(*plan.graph, node, plan.batch).value(), nullptr));
    }
}

/// Chooses, for each tensor, the tensor whose memory it uses. A reshape uses its input's, and a
/// fused layer overwrites the layer before it if nothing else needs that.
std::vector<TensorId> choose_owners(const Plan& plan) {
    const Graph& graph = *plan.graph;
    std::vector<TensorId> owners(graph.tensors.size());
    std::iota(owners.begin(), owners.end(), 0);
    for (const Step& step : plan.steps) {
        if (step.fused && !plan.kept[step.output] && graph.consumers(step.output).size() == 1) {
            owners[*step.fused] = step.output;
        }
    }
    for (const Node& node : graph.nodes) {
        if (graph.made_by<op::Reshape>(node.output)) owners[node.output] = owners[node.inputs[0]];
    }
    return owners;
}

/// Allocates by first fit: each tensor lives from the step that writes it to its last use.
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
    std::int64_t settled = 0;  // Below this, all is taken for good and need not be searched.
    const auto room = [&](TensorId t) { return round_up(plan.count(t), kAlignmentFloats); };
    const auto place = [&](TensorId tensor) {
        if (owners[tensor] != tensor) return;
        std::int64_t offset = settled;
        for (const auto& [start, other] : live) {
            if (offset + room(tensor) <= start) break;
            offset = start + room(other);
        }
        plan.offsets[tensor] = offset;
        if (offset == settled && last_use[tensor] == kForever) {
            settled += room(tensor);
        } else if (room(tensor) > 0) {
            live[offset] = tensor;
        }
        plan.arena_floats = std::max(plan.arena_floats, offset + room(tensor));
    };
    place(Graph::kInput);
    for (int i = 0; i < std::ssize(plan.steps); ++i) {
        const Step& step = plan.steps[i];
        place(step.output);
        if (step.fused) place(*step.fused);
        std::erase_if(live, [&](const auto& entry) { return last_use[entry.second] <= i; });
    }
    for (std::size_t t = 0; t < owners.size(); ++t) plan.offsets[t] = plan.offsets[owners[t]];
    plan.arena_floats = round_up(std::max<std::int64_t>(plan.arena_floats, 1), Plan::kArenaRow);
}

/// Whether the node cannot make values larger than its inputs, and so cannot overflow float16.
bool cannot_grow(const Graph& graph, const Node& node) {
    const auto* unary = std::get_if<op::Unary>(&node.op);
    if (unary != nullptr && unary->unary_op.function == kernels::Function::RoundToHalf) return true;
    return is_one_of<op::Relu, op::MaxPool, op::Permute, op::Concat, op::Softmax>(node.op) &&
           !(is_one_of<op::Softmax>(node.op) && std::get<op::Softmax>(node.op).is_log) &&
           std::ranges::all_of(node.inputs, [&](TensorId t) { return graph.tensors[t].is_half; });
}

/// Marks the float16 tensors that may overflow. The steps within an operator keep float32's range,
/// as they do in other runtimes.
void note_overflows(Plan& plan) {
    const Graph& graph = *plan.graph;
    std::vector<bool> overflows(graph.tensors.size());
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        if (!graph.tensors[tensor].is_half || plan.count(tensor) == 0) continue;
        const TensorId written = graph.before_reshapes(tensor);
        overflows[written] =
            written == Graph::kInput || !cannot_grow(graph, *graph.producer(written));
    }
    for (Step& step : plan.steps) {
        if (&step == &plan.steps.front() && overflows[Graph::kInput])
            step.overflow_before = {Graph::kInput};
        if (!overflows[step.output] && !(step.fused && overflows[*step.fused])) continue;
        if (overflows[step.output]) step.overflow_after = {step.output};
        // A fused layer was made from the values as they were before they overflowed.
        if (step.fused) step.overflow_after.push_back(*step.fused);
    }
}

void locate_buffers(const Plan& plan, Step& step) {
    step.offsets = {.input = plan.offsets[step.node->inputs[0]],
                    .output = plan.offsets[step.output],
                    .fused = step.fused ? plan.offsets[*step.fused] : -1,
                    .operands = plan.operand_offsets(*step.node)};
}

}  // namespace

std::int64_t Step::bytes() const {
    const kernels::Footprint size = kernels::footprint(problem);
    const std::int64_t written = size.outputs * (fused && offsets.fused != offsets.output ? 2 : 1);
    const std::int64_t weights = size.weights / (variant.precision == Precision::Half ? 2 : 1);
    return (size.inputs + weights + size.biases + written) * std::int64_t{sizeof(float)};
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

Plan make_plan(std::shared_ptr<const Graph> graph, DeviceKind device, const PlanOptions& options) {
    Plan plan{.graph = std::move(graph),
              .device = device,
              .batch = options.batch,
              .precision = device == DeviceKind::Cuda ? options.precision : Precision::Full,
              .weights_change = options.weights_change};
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
    if (plan.arena_floats > kLargestArena) {
        throw InputError(
            fmt::format("the tensors of one pass take {} GiB, which is past the limit of {}",
                        plan.arena_floats >> 28, kLargestArena >> 28));
    }
    add_unfused_steps(plan);
    note_overflows(plan);

    for (Step& step : plan.steps) locate_buffers(plan, step);
    if (options.with_backward) add_backward_steps(plan);
    for (const Step& step : plan.steps) {
        plan.workspace_floats = std::max(plan.workspace_floats, step.variant.workspace_floats);
    }
    return plan;
}

}  // namespace convscope
