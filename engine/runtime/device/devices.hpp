#pragma once

#include <cstdint>
#include <string>

#include "engine/runtime/plan/plan.hpp"
#include "kernels/common/ceilings.hpp"

namespace convscope {

struct CudaStatus {
    std::string gpu_name;
    std::string obstacle;  ///< Why CUDA cannot be used; empty if it can.

    bool is_usable() const { return obstacle.empty(); }
};

/// Looks for a GPU on the first call, which can take a second.
const CudaStatus& cuda_status();

/// Returns null until cuda_status has returned once, and never blocks.
const CudaStatus* cuda_status_if_known();

enum class DeviceChoice : std::uint8_t { Auto, Cpu, Cuda };

/// Auto falls back to the CPU; Cuda never does, and throws a MachineError.
DeviceKind choose_device(DeviceChoice choice);

/// Returns "cpu" or "cuda", as on the command line.
std::string device_key(DeviceKind device);

/// Returns a name such as "NVIDIA H100 80GB HBM3" or "CPU, 8 threads".
std::string device_title(DeviceKind device);

/// The device's roofline. The first call for each device measures it, which takes a moment.
const kernels::Ceilings& ceilings_of(DeviceKind device);

/// Returns "fp32" or "fp16".
std::string precision_key(Precision precision);

}  // namespace convscope
