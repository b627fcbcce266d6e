#include "engine/verify/drift.hpp"

#include <algorithm>
#include <cmath>

#include "engine/graph/rectifiers.hpp"
#include "kernels/common/random.hpp"

namespace convscope {
namespace {

// The chance that all of n runs move a value by under a share s of what is usual is about s^n.
constexpr int kRuns = 8;

/// Draws uniformly from -1 to 1.
float draw(kernels::Random& random) {
    return 2 * random.share() - 1;
}

/// Other runtimes approximate some functions with a fixed absolute error, however small the result.
/// This gives each value's scale for that error, or nothing if the error is relative.
Floats approximation_scales(const GuidedRun& run, TensorId tensor) {
    using enum kernels::Function;
    const Graph& graph = *run.plan().graph;
    const Node* node = graph.producer(tensor);
    if (!node) return {};
    const auto same_for_all = [&](float scale) { return Floats(run.plan().count(tensor), scale); };
    // A position that is a little off mixes in a little of the neighbour.
    constexpr float kPositionError = 30;
    if (node->type == "Resize" || node->type == "Upsample")
        return same_for_all(kPositionError * largest_finite_magnitude(run.read(tensor)));
    if (const auto* softmax = graph.made_by<op::Softmax>(tensor))
        return softmax->is_log ? same_for_all(1) : Floats{};
    const auto* unary = graph.made_by<op::Unary>(tensor);
    switch (unary ? unary->unary_op.function : Linear) {
        case Celu:
        case Elu:
        case Sigmoid:
        case Softplus: return same_for_all(1);
        case Gelu:
        case GeluTanh:
        case Mish:
        case Swish: return run.read(node->inputs[0]);
        default: return {};
    }
}

/// Perturbs the tensor's values at random, by the relative error that it is allowed.
void disturb(GuidedRun& run, const Matching& matching, TensorId tensor, kernels::Random& random) {
    constexpr float kApproximationError = 4e-3F;  // Of that share: 4e-7 in float32.
    const Graph& graph = *run.plan().graph;
    const Allowance& allowance = matching.allowances[tensor];
    const auto share = static_cast<float>(allowance.is_rounded_to_half ? 0 : allowance.relative());
    const Floats scales = approximation_scales(run, tensor);
    Floats values = run.read(tensor);
    // Indices and masks have no rounding error, and one that is a little off would be truncated.
    const bool is_whole =
        !graph.tensors[tensor].quantisation && std::ranges::all_of(values, [](float value) {
            return value == std::trunc(value) && std::abs(value) < 0x1p24F;
        });
    for (float& value : values)
        value += std::isfinite(value) && !is_whole ? value * share * draw(random) : 0;
    for (std::size_t i = 0; i < scales.size(); ++i)
        values[i] += std::copysign(scales[i] * share * kApproximationError, draw(random));
    // The float model did not round at all. Its zeros are exact all the same.
    const kernels::UnaryOp* quantiser = quantiser_of(graph, tensor);
    if (matching.is_against_float && quantiser != nullptr) {
        for (float& level : values) {
            if (std::abs(level - quantiser->beta) > 0.5F) level += 0.5F * draw(random);
        }
    }
    run.write(tensor, values);
}

/// The least difference between two weights. For quantised ones, that is about a level.
float step_among(std::vector<float> weights) {
    std::erase_if(weights, [](float weight) { return !std::isfinite(weight); });
    weights.push_back(0);
    std::ranges::sort(weights);
    float step = INFINITY;
    for (std::size_t i = 1; i < weights.size(); ++i) {
        if (weights[i] > weights[i - 1]) step = std::min(step, weights[i] - weights[i - 1]);
    }
    return step;
}

/// The quantisation step of each weight. Each filter may have a scale of its own.
std::vector<float> steps_of_filters(const Node& node) {
    const Parameters& own = *parameters_of(node.op);
    const Floats& weights = own.weights->values;
    const std::size_t filters = own.bias->values.size();
    const std::size_t each = weights.size() / filters;
    const bool is_dense = is_one_of<op::Dense>(node.op);
    // A few weights may lie many levels apart, but eight bits give none a step above this.
    const float at_most = largest_finite_magnitude(weights) / 63;
    std::vector<float> steps(weights.size());
    std::vector<float> filter(each);
    for (std::size_t output = 0; output < filters; ++output) {
        const auto place = [&](std::size_t i) {
            return is_dense ? i * filters + output : output * each + i;
        };
        for (std::size_t i = 0; i < each; ++i) filter[i] = weights[place(i)];
        const float step = std::min(step_among(filter), at_most);
        for (std::size_t i = 0; i < each; ++i) steps[place(i)] = step;
    }
    return steps;
}

using WeightSteps = std::map<TensorId, std::vector<float>>;

/// Copies the graph with random weights that quantise to the same levels as its own, as the float
/// model's weights did.
std::shared_ptr<const Graph> with_unrounded_weights(const Graph& graph, const WeightSteps& steps,
                                                    kernels::Random& random) {
    LayerParameters layers;
    for (const auto& [tensor, step] : steps) {
        Parameters& layer = layers[tensor] = *parameters_of(graph.producer(tensor)->op);
        auto weights = std::make_shared<Tensor>(*layer.weights);
        for (std::size_t i = 0; i < step.size(); ++i)
            weights->values[i] += 0.5F * step[i] * draw(random);
        layer.weights = weights;
    }
    return with_parameters(graph, layers);
}

}  // namespace

std::vector<Floats> measure_drift(GuidedRun& run, const Matching& matching,
                                  std::span<const float> input, int item,
                                  const std::vector<Floats>& undisturbed) {
    const Plan& plan = run.plan();
    WeightSteps steps;
    for (const Node& node : plan.graph->nodes) {
        if (matching.is_against_float && is_one_of<op::Conv, op::Dense>(node.op))
            steps[node.output] = steps_of_filters(node);
    }
    std::vector<Floats> drift;
    drift.reserve(undisturbed.size());
    for (const Floats& values : undisturbed) drift.emplace_back(values.size(), 0.0F);
    kernels::Random random;
    for (int round = 0; round < kRuns; ++round) {
        std::optional<GuidedRun> other;
        if (!steps.empty()) {
            other.emplace(make_plan(with_unrounded_weights(*plan.graph, steps, random), plan.device,
                                    {.precision = plan.precision}),
                          matching);
        }
        GuidedRun& used = other ? *other : run;
        const auto visit = [&](TensorId tensor) {
            disturb(used, matching, tensor, random);
            return true;
        };
        const std::vector<Floats> moved = used.run(input, item, visit, true);
        for (std::size_t match = 0; match < drift.size(); ++match) {
            for (std::size_t i = 0; i < drift[match].size(); ++i) {
                drift[match][i] =
                    std::fmax(drift[match][i], std::abs(moved[match][i] - undisturbed[match][i]));
            }
        }
    }
    return drift;
}

}  // namespace convscope
