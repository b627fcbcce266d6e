// Finds attention among a graph's products, softmaxes, transposes and slices.
#pragma once

#include <vector>

#include "engine/runtime/plan/plan.hpp"

namespace convscope {

struct Attention {
    kernels::AttentionProblem problem;
    std::vector<TensorId> inputs;  ///< What holds the queries, the keys and the values.
    std::vector<TensorId> inner;   ///< In running order. Nothing else reads them.
    TensorId output = 0;
};

/// Those that the plan's device has one kernel for. No module's output is passed over.
std::vector<Attention> find_attentions(const Plan& plan, const Consumers& readers);

}  // namespace convscope
