#pragma once

#include <cstddef>
#include <cstdint>

namespace convscope {

/// The bytes that are free under the machine's limit, the cgroups' and $CONVSCOPE_MEMORY_MB.
std::int64_t free_host_bytes();

/// Throws a MachineError unless that much is free. Linux would grant it anyway, and kill the
/// program when it is touched.
void require_memory(std::size_t bytes);

/// Memory aligned for vector loads, on huge pages if it is large.
void* allocate_aligned(std::size_t bytes);
/// `bytes` is what the block was allocated with.
void free_aligned(void* memory, std::size_t bytes);

}  // namespace convscope
