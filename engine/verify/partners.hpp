// Partners for the arrays of a reference whose keys are not the model's tensor names.
#pragma once

#include "engine/runtime/runner.hpp"
#include "engine/verify/matching.hpp"

namespace convscope {

/// Pairs the arrays with tensors as --compare does. `first_run` is of the reference's first input,
/// with every tensor kept.
std::vector<Match> find_partners(const Snapshot& first_run, const Reference& reference, int items);

/// The outputs that went unchecked though an array of their shape was paired by its values with an
/// earlier tensor. A fault after that tensor would otherwise pass.
std::vector<TensorId> outputs_passed_over(const Graph& graph, const Matching& matching);

}  // namespace convscope
