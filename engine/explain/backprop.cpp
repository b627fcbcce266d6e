#include "engine/explain/backprop.hpp"

#include <cmath>

#include <fmt/core.h>

#include "engine/base/errors.hpp"

namespace convscope {

void require_gradient(const Graph& graph, const Target& target, TensorId to) {
    if (const auto barrier = gradient_barrier(graph, target.tensor, to)) {
        throw InputError(fmt::format("no gradient passes {} ({}); occlusion needs none",
                                     graph.tensors[*barrier].label(),
                                     graph.producer(*barrier)->type));
    }
}

Floats backpropagate(GradientPass& pass, Rule rule, const Target& target, TensorId to) {
    require_gradient(*pass.plan().graph, target, to);
    return pass.backward(rule, target.tensor, target.first, target.weights, to);
}

Tensor deconv(ExplainContext& context, const Tensor& input, const Unit& unit, float direction) {
    GradientPass& pass = context.with_input(input.values);
    const TensorDesc& info = context.graph().tensors[unit.tensor];
    // The seed is a magnitude, because the deconvnet's ReLUs pass only positive signals.
    const float strength =
        std::abs(pass.channel(unit.tensor, unit.channel)[unit.position] - info.zero());
    const Target target{
        unit.tensor, info.order().index_of(unit.channel, unit.position), {direction * strength}};
    return {input.shape, backpropagate(pass, Rule::Deconv, target)};
}

std::vector<float> channel_contributions(ExplainContext& context, const Tensor& input,
                                         TensorId layer, const Target& target) {
    GradientPass& pass = context.with_input(input.values);
    const TensorDesc& info = context.graph().tensors[layer];
    const Floats gradient = backpropagate(pass, Rule::Gradient, target, layer);
    const Floats values = pass.values(layer);
    const ValueOrder order = info.order();
    std::vector<float> sums(info.layout().channels);
    for (int i = 0; i < std::ssize(values); ++i)
        sums[order.channel_at(i)] += gradient[i] * (values[i] - info.zero());
    return sums;
}

Tensor input_gradient(const ExplainCall& call, Rule rule) {
    return {call.input.shape,
            backpropagate(call.context.with_input(call.input.values), rule, call.target)};
}

}  // namespace convscope
