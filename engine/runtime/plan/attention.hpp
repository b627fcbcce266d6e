// Finds attention among a graph's products, softmaxes, transposes and slices.
#pragma once

#include <vector>

#include "engine/runtime/plan/plan.hpp"

namespace convscope {

/// For each tensor that is no reshape, the nodes that read its values, under any shape.
using Readers = std::vector<std::vector<const Node*>>;

Readers readers_through_reshapes(const Graph& graph);

struct Attention {
    kernels::AttentionProblem problem;
    std::vector<TensorId> inputs;  ///< What holds the queries, the keys and the values.
    std::vector<TensorId> inner;   ///< In running order. Nothing else reads them.
    TensorId output = 0;
};

/// Those that the plan's device has one kernel for. No module's output is passed over.
std::vector<Attention> find_attentions(const Plan& plan, const Readers& readers);

}  // namespace convscope
