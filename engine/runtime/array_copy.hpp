#pragma once

#include <cstdint>

#include <cuda_runtime_api.h>

#include "engine/runtime/snapshot.hpp"

namespace convscope {

/// Enqueues a copy, within the GPU, of rows of a CUDA snapshot's arena into a one-channel float
/// array that is Plan::kArenaRow wide.
void copy_rows_to_array(const Snapshot& snapshot, std::int64_t first_row, int rows,
                        cudaArray_t array, cudaStream_t stream);

}  // namespace convscope
