#include "engine/arithmetic/filter_gradient.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "engine/arithmetic/pass_values.hpp"
#include "engine/base/errors.hpp"
#include "engine/graph/lowering.hpp"
#include "engine/graph/structure.hpp"
#include "engine/model/target.hpp"

namespace convscope {
namespace {

/// None unless each channel of the layer's output has one filter to itself.
std::optional<kernels::ConvProblem> as_convolution(const Graph& graph, TensorId layer) {
    const std::optional<kernels::Problem> problem = lower(graph, *graph.producer(layer), 1);
    if (!problem) return std::nullopt;
    kernels::ConvProblem conv{.batch = 0};
    if (const auto* own = std::get_if<kernels::ConvProblem>(&*problem)) conv = *own;
    if (const auto* dense = std::get_if<kernels::DenseProblem>(&*problem))
        conv = {dense->batch, dense->inputs, dense->outputs};
    if (conv.batch != 1 || conv.out_channels != graph.tensors[layer].layout().channels)
        return std::nullopt;
    return conv;
}

ClassLoss loss_of_pass(const LossPass& run, int true_class) {
    return class_loss(run.model, run.pass.values(logits_of(run.model)), true_class);
}

GradientStop read_stop(GradientPass& pass, TensorId tensor, std::optional<int> channel) {
    const Plan& plan = pass.plan();
    const MapLayout layout = plan.graph->tensors[tensor].layout();
    Floats all(plan.count(tensor));
    pass.execution().read(plan.gradient_shift + plan.offsets[tensor], all);
    if (layout.is_vector() || all.empty()) return {tensor, 0, std::move(all)};
    all = plan.graph->tensors[tensor].as_maps(std::move(all));
    const auto steepest = std::ranges::max_element(all, {}, [](float g) { return std::abs(g); });
    const int kept = channel.value_or(static_cast<int>(steepest - all.begin()) / layout.plane());
    const auto first = all.begin() + kept * layout.plane();
    return {tensor, kept, Floats(first, first + layout.plane())};
}

/// After the backward pass. Of a long way it keeps both ends.
std::vector<GradientStop> way_back_to(const LossPass& run, TensorId layer, int channel) {
    constexpr int kAtEachEnd = 6;
    const Graph& graph = *run.model.graph;
    std::vector<TensorId> tensors;
    for (const Route::Stop& stop :
         route_back(run.pass.plan(), Rule::Gradient, logits_of(run.model), layer).stops) {
        if (!graph.tensors[stop.tensor].is_internal) tensors.push_back(stop.tensor);
    }
    tensors.push_back(layer);
    const int left_out = std::max(static_cast<int>(tensors.size()) - 2 * kAtEachEnd, 0);
    if (left_out > 0) tensors.erase(tensors.begin() + kAtEachEnd, tensors.end() - kAtEachEnd);

    const std::vector<TensorId> stages = stages_of(graph, layer);
    std::vector<GradientStop> way;
    for (const TensorId tensor : tensors) {
        const bool is_own = std::ranges::count(stages, tensor) > 0;
        way.push_back(read_stop(run.pass, tensor, is_own ? std::optional(channel) : std::nullopt));
    }
    if (left_out > 0) way[kAtEachEnd].left_out = left_out;
    return way;
}

/// The filter's output is scaled by an ablation before anything reads it.
float own_factor(const LossPass& run, const FilterGradient& filter, int position) {
    return ablation_factor(*run.model.graph, run.ablations, filter.layer,
                           filter.channel * filter.conv.out_plane() + position);
}

}  // namespace

Floats FilterGradient::inputs_met_by(int weight) const {
    const auto [in, tap] = std::div(weight, conv.taps());
    const int first = (channel / conv.group_outputs() * conv.group_inputs() + in) * conv.in_plane();
    Floats met(conv.out_plane(), 0.0F);
    for (int position = 0; position < conv.out_plane(); ++position) {
        const int row = conv.y.source(position / conv.x.output, tap / conv.x.kernel);
        const int column = conv.x.source(position % conv.x.output, tap % conv.x.kernel);
        if (conv.y.contains(row) && conv.x.contains(column))
            met[position] = input[first + row * conv.x.input + column];
    }
    return met;
}

int FilterGradient::steepest_weight() const {
    const auto steepest =
        std::ranges::max_element(gradients, {}, [](double slope) { return std::abs(slope); });
    return static_cast<int>(steepest - gradients.begin());
}

std::optional<std::string> gradient_obstacle(const Model& model, TensorId tensor) {
    const Graph& graph = *model.graph;
    if (!predicts_classes(model))
        return "The loss needs a true class, and this model's output is not a score for each "
               "class.";
    const TensorId logits = logits_of(model);
    const bool has_logits =
        model.card.output != OutputKind::Probabilities || logits != model.output();
    if (!has_logits || graph.tensors[logits].quantisation)
        return "The loss needs logits, and this model gives only what it has made of them.";
    const std::optional<Filters> filters = Filters::of(graph, tensor);
    if (!filters || filters->size() == 0)
        return fmt::format("{} has no filters to train. Choose a convolution or a dense layer.",
                           graph.tensors[tensor].label());
    const std::string& name = graph.tensors[filters->layer()].label();
    if (!as_convolution(graph, filters->layer()))
        return fmt::format(
            "The chain rule is shown for convolutions, and for dense layers on one vector. {} is "
            "neither.",
            name);
    if (filters->layer() > logits) return fmt::format("The loss does not depend on {}.", name);
    if (const auto barrier = gradient_barrier(graph, logits, filters->layer()))
        return fmt::format("No gradient passes {} ({}) on its way back to {}.",
                           graph.tensors[*barrier].label(), graph.producer(*barrier)->type, name);
    return std::nullopt;
}

FilterGradient filter_gradient(const LossPass& run, TensorId tensor, int channel, int true_class) {
    if (const auto obstacle = gradient_obstacle(run.model, tensor)) throw InputError(*obstacle);
    const Graph& graph = *run.model.graph;
    const Filters filters = Filters::of(graph, tensor).value();
    FilterGradient filter{.layer = filters.layer(),
                          .channel = channel,
                          .true_class = true_class,
                          .loss = loss_of_pass(run, true_class),
                          .weights = filters.weights_of(channel),
                          .conv = as_convolution(graph, filters.layer()).value(),
                          .input = run.pass.values(graph.producer(filters.layer())->inputs[0])};
    if (!std::isfinite(filter.loss.value))
        throw InputError("the loss is not a finite number for this input, so it has no gradient");

    Floats seed(filter.loss.logits.size());
    std::ranges::transform(filter.loss.logits, seed.begin(), &ClassLoss::Logit::gradient);
    const Floats all =
        run.pass.backward(Rule::Gradient, logits_of(run.model), 0, seed, filter.layer);
    const int plane = filter.conv.out_plane();
    for (int position = 0; position < plane; ++position)
        filter.output_gradient.push_back(all[channel * plane + position] *
                                         own_factor(run, filter, position));
    filter.way_back = way_back_to(run, filter.layer, channel);

    for (int weight = 0; weight < filters.size(); ++weight) {
        const Floats met = filter.inputs_met_by(weight);
        filter.gradients.push_back(std::inner_product(met.begin(), met.end(),
                                                      filter.output_gradient.begin(), 0.0,
                                                      std::plus{}, std::multiplies<double>{}));
    }
    return filter;
}

// The output is linear in the weight, so y' = y + (w' - w) * x, and no weights need be copied.
double loss_with_weight(const LossPass& run, const FilterGradient& filter, int weight,
                        float value) {
    const Plan& plan = run.pass.plan();
    ExecutionContext& execution = run.pass.execution();
    Floats output = run.pass.channel(filter.layer, filter.channel);
    const Floats met = filter.inputs_met_by(weight);
    for (int i = 0; i < std::ssize(met); ++i)
        output[i] += (value - filter.weights[weight]) * met[i] * own_factor(run, filter, i);

    bool is_after = false;
    rerun_edited(plan, execution, [&](TensorId written) {
        if (written == filter.layer) {
            execution.write(plan.offsets[written] + filter.channel * std::ssize(output), output);
            return is_after = true;
        }
        bool is_ablated = false;
        for (const auto& [tensor, channel, factor] : run.ablations) {
            if (!is_after || plan.graph->before_reshapes(tensor) != written) continue;
            const ValueOrder order = plan.graph->tensors[tensor].order();
            scale_values(execution, plan.offsets[written] + order.start_of(channel), order, factor,
                         plan.graph->tensors[tensor].zero());
            is_ablated = true;
        }
        return is_ablated;
    });
    return loss_of_pass(run, filter.true_class).value;
}

}  // namespace convscope
