#pragma once

#include <optional>

namespace convscope {

/// The thread count that fits the cgroup's CPU quota, if OpenMP would use more: it counts the
/// machine's processors, and throttled threads stall each other. None if $OMP_NUM_THREADS is set.
std::optional<int> threads_within_quota();

}  // namespace convscope
