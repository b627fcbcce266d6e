// The backward passes that methods share.
#pragma once

#include "engine/explain/method.hpp"

namespace convscope {

/// Throws an InputError if an operator blocks the target's gradient on its way to `to`.
void require_gradient(const Graph& graph, const Target& target, TensorId to = Graph::kInput);

/// The target's gradient at `to`, for each item of the batch. Throws as `require_gradient` does.
Floats backpropagate(GradientPass& pass, Rule rule, const Target& target,
                     TensorId to = Graph::kInput);

/// The gradient of the call's target at its input.
Tensor input_gradient(const ExplainCall& call, Rule rule);

/// The deconvnet's projection of one unit to the pixels, scaled by its activation.
Tensor deconv(ExplainContext& context, const Tensor& input, const Unit& unit, float direction = 1);

/// Each channel's share in a target: the sum over its map of gradient times activation. To
/// first order, that is how far the target would fall if the channel were switched off.
std::vector<float> channel_contributions(ExplainContext& context, const Tensor& input,
                                         TensorId layer, const Target& target);

}  // namespace convscope
