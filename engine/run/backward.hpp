// Planning the way back.
#pragma once

#include <vector>

#include "engine/run/plan.hpp"

namespace convscope {

/// The gradients take a second half of the arena, laid out like the first; after that comes room
/// for one branch's gradient on its way to being added to another's.
void add_backward_steps(Plan& plan);

struct Route {
    std::vector<int> steps;
    bool arrives = false;  ///< If not, no gradient gets there.
};

/// The steps that carry the gradient of `from` to `to`, over all the paths between them.
Route route_back(const Plan& plan, Rule rule, TensorId from, TensorId to);

}  // namespace convscope
