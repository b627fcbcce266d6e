// The backward passes that methods share.
#pragma once

#include "engine/explain/method.hpp"

namespace convscope {

/// The target's gradient at `to`, for each item of the batch. Throws an InputError if no gradient
/// can get there.
Floats backpropagate(GradientPass& pass, Rule rule, const Target& target,
                     TensorId to = Graph::kInput);

/// The gradient of the call's target at its input.
Tensor input_gradient(const ExplainCall& call, Rule rule);

/// The deconvnet's projection of one unit to the pixels, scaled by its activation.
Tensor deconv(ExplainContext& context, const Tensor& input, const Unit& unit, float direction = 1);

}  // namespace convscope
