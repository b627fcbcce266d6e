// The methods behind start_job, each in a file of its own. Their questions have been checked.
#pragma once

#include "engine/explain/context.hpp"

namespace convscope {

std::unique_ptr<ExplainJob> start_single_pass(ExplainContext& context,
                                              const ExplainRequest& request, const Tensor& input);
std::unique_ptr<ExplainJob> start_integrated(ExplainContext& context, const ExplainRequest& request,
                                             const Tensor& input);
std::unique_ptr<ExplainJob> start_occlusion(ExplainContext& context, const ExplainRequest& request,
                                            const Tensor& input);
std::unique_ptr<ExplainJob> start_top9(ExplainContext& context, const ExplainRequest& request);
std::unique_ptr<ExplainJob> start_maximize(ExplainContext& context, const ExplainRequest& request);

/// An answer with only its subject filled in: the question's unit if it names a layer, otherwise
/// its class, otherwise the top class of `input` (for deconv, the strongest unit).
ExplainResult choose_subject(ExplainContext& context, const ExplainRequest& request,
                             const Tensor& input);

/// The unit in which the target starts.
Unit first_unit_of(const Graph& graph, const Target& target);

/// The answer's class, or else its unit.
Target target_of(const Model& model, const ExplainResult& result);

/// Carries the target's weights back, for each item of the bench's batch. Throws an InputError if
/// no gradient can get there.
Floats carry_back(GradientPass& pass, Rule rule, const Target& target, TensorId to = Graph::kInput);

/// What raises the unit, projected back to the pixels, as strongly as the unit is active.
Tensor deconv(ExplainContext& context, const Tensor& input, const Unit& unit, float direction = 1);

}  // namespace convscope
