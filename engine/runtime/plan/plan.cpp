#include "engine/runtime/plan/plan.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/runtime/plan/backward.hpp"
#include "engine/runtime/plan/fusion.hpp"
#include "engine/runtime/plan/placement.hpp"
#include "kernels/registry.hpp"

namespace convscope {
namespace {

constexpr std::int64_t kLargestArena = std::int64_t{1} << 34;

/// Adds a separate step for each fused layer, so that an ablation can act between any two.
void add_unfused_steps(Plan& plan) {
    for (int i = 0; i < plan.forward_steps; ++i) {
        const std::vector<TensorId> layers = plan.steps[i].layers();
        const std::ptrdiff_t inner = std::ssize(plan.steps[i].inner);
        for (std::ptrdiff_t j = inner > 0 ? 0 : 1; j < std::ssize(layers); ++j) {
            const auto index = static_cast<int>(plan.steps.size());
            plan.unfused_steps[layers[j]] = index;
            if (j < inner) plan.inner_steps.push_back(index);
            plan.steps.push_back(step_alone(plan, *plan.graph->producer(layers[j])));
        }
    }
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
        const std::vector<TensorId> results = step.results();
        for (std::size_t i = 0; i < results.size(); ++i) {
            if (step.epilogue.count > 0) {
                step.epilogue.steps[i].overflows = overflows[results[i]];
            } else if (overflows[results[i]] && plan.offsets[results[i]] >= 0) {
                step.overflow_after.push_back(results[i]);
            }
        }
    }
}

}  // namespace

std::vector<TensorId> Step::results() const {
    std::vector<TensorId> all{output};
    all.insert(all.end(), fused.begin(), fused.end());
    return all;
}

std::vector<TensorId> Step::layers() const {
    std::vector<TensorId> all = results();
    all.insert(all.begin(), inner.begin(), inner.end());
    return all;
}

std::vector<TensorId> Step::reads() const {
    std::vector<TensorId> all = inputs;
    for (const EpilogueOperand& each : epilogue_operands) {
        if (each.tensor) all.push_back(*each.tensor);
    }
    return all;
}

bool Step::computes(TensorId tensor) const {
    return output == tensor ||
           std::ranges::count(fused, tensor) + std::ranges::count(inner, tensor) > 0;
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
              .weights_change = options.weights_change,
              .has_backward = options.with_backward};
    plan.nhwc_precision = kernels::nhwc_precision(device, plan.precision);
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
    if (plan.keeps_all()) add_unfused_steps(plan);
    note_overflows(plan);

    for (Step& step : plan.steps) locate_buffers(plan, step);
    if (options.with_backward) add_backward_steps(plan);
    for (const Step& step : plan.steps) {
        plan.workspace_floats =
            std::max(plan.workspace_floats, plan.nhwc_floats + step.variant.workspace_floats);
    }
    return plan;
}

}  // namespace convscope
