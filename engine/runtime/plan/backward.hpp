// Planning the way back.
#pragma once

#include <optional>
#include <vector>

#include "engine/runtime/plan/plan.hpp"

namespace convscope {

/// The gradients take a second half of the arena, laid out like the first; after that comes room
/// for one branch's gradient on its way to being added to another's.
void add_backward_steps(Plan& plan);

struct Route {
    /// A tensor whose gradient is whole once this many steps have run.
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

/// If no gradient gets from `from` to `to` because operators without a slope lie on every path, one
/// of their outputs.
std::optional<TensorId> gradient_barrier(const Graph& graph, TensorId from, TensorId to);

}  // namespace convscope
