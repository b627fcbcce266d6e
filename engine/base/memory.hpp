#pragma once

#include <cstddef>

namespace convscope {

/// Throws a MachineError unless that much is free, in the machine, its control group and
/// $CONVSCOPE_MEMORY_MB. Linux would grant it anyway, and kill the program when it is touched.
void require_memory(std::size_t bytes);

/// Memory aligned for vector loads, on huge pages if it is large. Release it with std::free.
void* allocate_aligned(std::size_t bytes);

}  // namespace convscope
