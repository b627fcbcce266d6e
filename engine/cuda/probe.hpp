#pragma once

#include "engine/run/devices.hpp"

namespace convscope {

/// Asks the driver. Callers use cuda_status, which does this once.
CudaStatus probe_cuda();

std::int64_t free_gpu_bytes();

}  // namespace convscope
