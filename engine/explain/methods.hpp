// The methods behind start_job, each in a file of its own. Their questions have been checked.
#pragma once

#include "engine/explain/lab.hpp"

namespace convscope {

std::unique_ptr<Job> start_single_pass(Lab& lab, const Question& question, const Tensor& input);
std::unique_ptr<Job> start_integrated(Lab& lab, const Question& question, const Tensor& input);
std::unique_ptr<Job> start_occlusion(Lab& lab, const Question& question, const Tensor& input);
std::unique_ptr<Job> start_top9(Lab& lab, const Question& question);
std::unique_ptr<Job> start_maximize(Lab& lab, const Question& question);

/// An answer with only its subject filled in: the question's unit if it names a layer, otherwise
/// its class, otherwise the top class of `input` (for deconv, the strongest unit).
Answer choose_subject(Lab& lab, const Question& question, const Tensor& input);

/// Carries `seed` back from the unit, for each item of the bench's batch.
Floats carry_back(Workbench& bench, Rule rule, const Unit& unit, float seed,
                  TensorId to = Graph::kInput);

/// The unit's activation alone, projected back to the pixels.
Tensor deconv(Lab& lab, const Tensor& input, const Unit& unit);

}  // namespace convscope
