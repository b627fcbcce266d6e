// How far rounding can move each value. It is measured as in Monte Carlo arithmetic (Parker, 1997):
// the model is run several times, with every tensor disturbed at random.
#pragma once

#include <span>
#include <vector>

#include "engine/verify/guided_run.hpp"

namespace convscope {

/// For each match, the furthest that each value moved from `undisturbed`.
std::vector<Floats> measure_drift(GuidedRun& run, const Matching& matching,
                                  std::span<const float> input, int item,
                                  const std::vector<Floats>& undisturbed);

}  // namespace convscope
