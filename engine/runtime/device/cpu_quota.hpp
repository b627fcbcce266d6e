#pragma once

#include <optional>

namespace convscope {

/// The threads that the control groups' quota of CPU time pays for, if OpenMP would use more. It
/// counts the machine's processors, and its threads would then wait for each other's next turn.
/// None if $OMP_NUM_THREADS has chosen.
std::optional<int> threads_within_quota();

}  // namespace convscope
