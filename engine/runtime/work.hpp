// The FLOPs and memory traffic of each kernel of a pass, from which its throughput follows.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/runtime/execution.hpp"

namespace convscope {

struct Work {
    std::int64_t operations = 0;
    std::int64_t bytes = 0;  ///< Each value counts once, however often it is read.
};

/// Counts the work of each step of the forward pass that has just run in `execution`. A kernel that
/// skips zeros gets no credit for them, nor for their weights.
std::vector<Work> count_work(const Plan& plan, ExecutionContext& execution);

}  // namespace convscope
