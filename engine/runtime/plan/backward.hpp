// Plans the backward pass.
#pragma once

#include <optional>
#include <vector>

#include "engine/runtime/plan/plan.hpp"

namespace convscope {

/// Adds the backward steps. Gradients take a second half of the arena, laid out like the first.
/// Scratch space follows, for one branch's gradient before it is added to another's.
void add_backward_steps(Plan& plan);

struct Route {
    /// A tensor whose gradient is complete once this many steps have run.
    struct Stop {
        TensorId tensor = 0;
        int steps = 0;
    };

    std::vector<int> steps;
    std::vector<Stop> stops;
    bool arrives = false;  ///< If not, no gradient gets there.
};

/// The steps that carry the gradient of `from` to `to`, over all the paths between them.
Route route_back(const Plan& plan, Rule rule, TensorId from, TensorId to);

/// If non-differentiable operators block every path from `from` back to `to`, returns the output of
/// one of them.
std::optional<TensorId> gradient_barrier(const Graph& graph, TensorId from, TensorId to);

}  // namespace convscope
