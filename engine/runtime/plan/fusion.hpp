// Which layers run together in one kernel.
#pragma once

#include <vector>

#include "engine/runtime/plan/plan.hpp"

namespace convscope {

/// The forward pass, with nothing yet placed in memory.
std::vector<Step> choose_steps(const Plan& plan);

/// A step that computes this node and no other.
Step step_alone(const Plan& plan, const Node& node);

}  // namespace convscope
