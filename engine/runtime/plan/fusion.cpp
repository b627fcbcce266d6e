#include "engine/runtime/plan/fusion.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/base/errors.hpp"
#include "engine/graph/lowering.hpp"
#include "engine/runtime/plan/attention.hpp"
#include "kernels/registry.hpp"

namespace convscope {
namespace {

using kernels::EpilogueStep;
using kernels::Rows;

Step step_for(const Plan& plan, const Node& node, kernels::Problem problem) {
    if (auto* conv = std::get_if<kernels::ConvProblem>(&problem)) conv->precision = plan.precision;
    if (auto* volume = std::get_if<kernels::VolumeConvProblem>(&problem))
        volume->planar.precision = plan.precision;
    if (auto* dense = std::get_if<kernels::DenseProblem>(&problem))
        dense->precision = plan.precision;
    kernels::KernelVariants variants = kernels::variants_for(plan.device, problem);
    std::erase_if(variants, [&](const kernels::Variant& variant) {
        return (plan.weights_change && variant.packing) ||
               (plan.has_backward && !variant.keeps_ties);
    });
    if (variants.empty()) throw MachineError("this build of convscope has no CUDA kernels");
    return {.name = plan.graph->tensors[node.output].name,
            .problem = problem,
            .variant = variants.back(),
            .node = &node,
            .output = node.output,
            .inputs = node.inputs,
            .parameters = parameters_of(node.op)};
}

/// How an operand is broadcast over `maps`, if it is in a way that an epilogue knows.
std::optional<EpilogueStep::Operand> broadcast_of(const kernels::StridedIndex& index,
                                                  const Rows& maps) {
    using enum EpilogueStep::Operand;
    const auto has_strides = [&](int item, int channel, int place) {
        return simplified(index) ==
               kernels::simplified(
                   {3, {maps.outer, maps.length, maps.inner}, {item, channel, place}});
    };
    if (has_strides(maps.length * maps.inner, maps.inner, 1)) return Whole;
    if (has_strides(0, 0, 0)) return OneValue;
    if (has_strides(0, 1, 0)) return EachChannel;
    if (has_strides(maps.length, 1, 0)) return EachPlane;
    return std::nullopt;
}

/// An elementwise layer, as a step of an epilogue.
struct Link {
    EpilogueStep step;
    EpilogueOperand operand;
};

std::optional<Link> binary_link(const Graph& graph, const Node& node,
                                const kernels::BinaryProblem& binary, TensorId from,
                                const Rows& maps) {
    if (std::ranges::count(kernels::kEpilogueArithmetic, binary.arithmetic) == 0)
        return std::nullopt;
    const auto tensor_at = [&](int operand) -> std::optional<TensorId> {
        if (node.constants[operand]) return std::nullopt;
        return graph.before_reshapes(operand == 0 ? node.inputs.front() : node.inputs.back());
    };
    const int own = tensor_at(0) == from ? 0 : 1;
    const auto operand = broadcast_of(binary.indexers[1 - own], maps);
    if (!operand || broadcast_of(binary.indexers[own], maps) != EpilogueStep::Operand::Whole)
        return std::nullopt;
    return Link{{.kind = EpilogueStep::Kind::Binary,
                 .operand = *operand,
                 .arithmetic = binary.arithmetic,
                 .is_swapped = own == 1},
                {tensor_at(1 - own), node.constants[1 - own]}};
}

/// `node` as a step that takes the tensor `from`, if it can be one.
std::optional<Link> link_for(const Plan& plan, const Node& node, TensorId from, const Rows& maps) {
    using enum EpilogueStep::Kind;
    if (plan.count(node.output) != maps.count()) return std::nullopt;
    if (is_one_of<op::Relu>(node.op)) return Link{{.kind = Relu}};
    if (const auto* unary = std::get_if<op::Unary>(&node.op)) {
        if (std::ranges::count(kernels::kEpilogueFunctions, unary->unary_op.function) == 0)
            return std::nullopt;
        return Link{{.kind = Unary, .unary_op = unary->unary_op}};
    }
    if (const auto* scale = std::get_if<op::Scale>(&node.op)) {
        if (scale->rows.length != maps.length || scale->rows.inner != maps.inner)
            return std::nullopt;
        return Link{{.kind = Scale, .operand = EpilogueStep::Operand::EachChannel},
                    {std::nullopt, scale->parameters.weights, scale->parameters.bias}};
    }
    if (!is_one_of<op::Binary>(node.op)) return std::nullopt;
    const auto binary = std::get<op::Binary>(lower(*plan.graph, node, plan.batch).value());
    return binary_link(*plan.graph, node, binary, from, maps);
}

void append(Step& step, Link link) {
    step.epilogue.steps[step.epilogue.count++] = link.step;
    step.epilogue_operands.push_back(std::move(link.operand));
}

class StepChooser {
public:
    explicit StepChooser(const Plan& plan)
        : plan_(plan),
          graph_(*plan.graph),
          readers_(consumers_through_reshapes(graph_)),
          is_taken_(graph_.tensors.size()),
          is_ready_(graph_.tensors.size()),
          maps_(graph_.tensors.size()) {
        is_ready_[Graph::kInput] = true;
        if (plan.device == DeviceKind::Reference) return;  // The oracle fuses nothing.
        for (Attention& attention : find_attentions(plan, readers_)) {
            for (const TensorId tensor : attention.inner) is_taken_[tensor] = true;
            attentions_[attention.output] = std::move(attention);
        }
    }

    void add(const Node& node) {
        if (is_taken_[node.output] || !lower(graph_, node, plan_.batch)) return;
        Step step = start_step(node);
        if (step.epilogue.count > 0) {
            while (step.epilogue.count < kernels::Epilogue::kMostSteps && extend(step)) {
            }
        }
        // A CPU has no second form to store, so one layer alone needs no epilogue.
        if (plan_.device != DeviceKind::Cuda && step.fused.empty() && step.epilogue.count > 0)
            step = step_alone(plan_, node);
        step.name.clear();
        for (const TensorId tensor : step.layers()) {
            step.name += (step.name.empty() ? "" : "+") + graph_.tensors[tensor].name;
            is_taken_[tensor] = is_ready_[tensor] = true;
            if (step.epilogue.count > 0) maps_[tensor] = step.epilogue.maps;
        }
        steps_.push_back(std::move(step));
    }

    std::vector<Step> take() { return std::move(steps_); }

private:
    Step start_step(const Node& node) const {
        if (plan_.device == DeviceKind::Reference) return step_alone(plan_, node);
        if (std::optional<Step> chain = start_chain(node)) return *std::move(chain);
        if (std::optional<Step> both = pool_with_lcn(node)) return *std::move(both);
        const auto found = attentions_.find(node.output);
        Step step = found == attentions_.end() ? step_alone(plan_, node)
                                               : step_for(plan_, node, found->second.problem);
        if (found != attentions_.end()) {
            step.inputs = found->second.inputs;
            step.inner = found->second.inner;
        }
        if (step.variant.has_epilogue) {
            step.epilogue.maps = kernels::output_maps(step.problem);
            append(step, {});
        }
        return step;
    }

    std::optional<Step> pool_with_lcn(const Node& node) const {
        const auto* pool = std::get_if<op::MaxPool>(&node.op);
        if (pool == nullptr || pool->result != kernels::MaxPoolProblem::Result::Value ||
            plan_.device != DeviceKind::Cuda)
            return std::nullopt;
        for (const Node* consumer : graph_.consumers(node.output)) {
            if (!is_one_of<op::Lcn>(consumer->op)) continue;
            const kernels::PoolLcnProblem both{
                std::get<kernels::MaxPoolProblem>(lower(graph_, node, plan_.batch).value())};
            Step step = step_for(plan_, node, both);
            step.fused = {consumer->output};
            return step;
        }
        return std::nullopt;
    }

    /// The ways to see an elementwise layer's values as feature maps, best first.
    std::vector<Rows> maps_to_try(const Node& node) const {
        const auto count = static_cast<int>(plan_.count(node.output));
        std::vector<Rows> all;
        const auto offer = [&](std::int64_t channels, std::int64_t plane) {
            all.push_back({static_cast<int>(count / (channels * plane)), static_cast<int>(channels),
                           static_cast<int>(plane)});
        };
        for (const TensorId input : node.inputs) {
            if (const auto& known = maps_[graph_.before_reshapes(input)]) all.push_back(*known);
        }
        const Shape shape = plan_.shape(node.output);
        if (const auto* scale = std::get_if<op::Scale>(&node.op))
            offer(scale->rows.length, scale->rows.inner);
        if (shape.size() == 4 && shape[1] >= kernels::kOctet) offer(shape[1], shape[2] * shape[3]);
        if (!shape.empty() && shape.back() % kernels::kOctet == 0) offer(shape.back(), 1);
        if (count % kernels::kOctet == 0) offer(kernels::kOctet, 1);
        if (shape.size() == 4) offer(shape[1], shape[2] * shape[3]);
        return all;
    }

    std::optional<Step> start_chain(const Node& node) const {
        if (!is_one_of<op::Relu, op::Unary, op::Scale, op::Binary>(node.op)) return std::nullopt;
        for (const Rows& maps : maps_to_try(node)) {
            for (const TensorId input : node.inputs) {
                auto link = link_for(plan_, node, graph_.before_reshapes(input), maps);
                if (!link) continue;
                Step step = step_for(plan_, node, kernels::ChainProblem{maps});
                step.inputs = {input};
                step.parameters = nullptr;
                step.epilogue.maps = maps;
                append(step, *std::move(link));
                return step;
            }
        }
        return std::nullopt;
    }

    /// Has the link read `tensor` from the epilogue's one spare register, if that can hold it.
    static bool recall(Step& step, TensorId tensor, Link& link) {
        const std::vector<TensorId> results = step.results();
        const auto held = static_cast<int>(std::ranges::find(results, tensor) - results.begin());
        if (held == std::ssize(results) || link.step.operand != EpilogueStep::Operand::Whole)
            return false;
        EpilogueStep& source = step.epilogue.steps[held];
        for (const EpilogueStep& later : step.epilogue.all().subspan(held + 1)) {
            const bool reads_spare = later.operand == EpilogueStep::Operand::Recalled;
            if (later.is_recalled || (reads_spare && !source.is_recalled)) return false;
        }
        source.is_recalled = true;
        link.step.operand = EpilogueStep::Operand::Recalled;
        link.operand = {};
        return true;
    }

    /// Fuses a layer that reads the step's last result, and otherwise only what is there already.
    bool extend(Step& step) const {
        for (const Node* reader : readers_[step.last()]) {
            if (is_taken_[reader->output]) continue;
            std::optional<Link> link = link_for(plan_, *reader, step.last(), step.epilogue.maps);
            if (!link) continue;
            const std::optional<TensorId> other = link->operand.tensor;
            if (other && !is_ready_[*other] && !recall(step, *other, *link)) continue;
            append(step, *std::move(link));
            step.fused.push_back(reader->output);
            return true;
        }
        return false;
    }

    const Plan& plan_;
    const Graph& graph_;
    Consumers readers_;
    std::map<TensorId, Attention> attentions_;
    std::vector<bool> is_taken_;  ///< Some step computes it.
    std::vector<bool> is_ready_;  ///< An earlier step does.
    std::vector<std::optional<Rows>> maps_;
    std::vector<Step> steps_;
};

}  // namespace

Step step_alone(const Plan& plan, const Node& node) {
    return step_for(plan, node, lower(*plan.graph, node, plan.batch).value());
}

std::vector<Step> choose_steps(const Plan& plan) {
    StepChooser chooser(plan);
    for (const Node& node : plan.graph->nodes) chooser.add(node);
    return chooser.take();
}

}  // namespace convscope
