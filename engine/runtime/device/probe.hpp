#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/runtime/device/devices.hpp"

namespace convscope {

/// Asks the driver. Callers use cuda_status, which does this once.
CudaStatus probe_cuda();

/// What to tell the user if loading a kernel gives that cudaError_t. Only in a build with CUDA.
std::string why_no_kernels(int error, std::string_view gpu, int architecture);

std::int64_t free_gpu_bytes();

}  // namespace convscope
