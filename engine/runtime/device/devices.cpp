#include "engine/runtime/device/devices.hpp"

#include <atomic>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/runtime/device/probe.hpp"
#include "kernels/cpu/matmul.hpp"

namespace convscope {
namespace {

std::atomic<const CudaStatus*> known_status = nullptr;

}  // namespace

const CudaStatus& cuda_status() {
    static const CudaStatus status = probe_cuda();
    known_status = &status;
    return status;
}

const CudaStatus* cuda_status_if_known() {
    return known_status;
}

DeviceKind choose_device(DeviceChoice choice) {
    if (choice == DeviceChoice::Cpu) return DeviceKind::Cpu;
    if (cuda_status().is_usable()) return DeviceKind::Cuda;
    if (choice == DeviceChoice::Auto) return DeviceKind::Cpu;
    throw MachineError("cannot use CUDA: " + cuda_status().obstacle);
}

std::string device_key(DeviceKind device) {
    return device == DeviceKind::Cuda ? "cuda" : "cpu";
}

std::string device_title(DeviceKind device) {
    if (device == DeviceKind::Cuda) return cuda_status().gpu_name;
    const int threads = kernels::cpu::thread_count();
    return fmt::format("CPU, {} thread{}", threads, threads == 1 ? "" : "s");
}

const kernels::Ceilings& ceilings_of([[maybe_unused]] DeviceKind device) {
#if CONVSCOPE_WITH_CUDA
    if (device == DeviceKind::Cuda) {
        static const kernels::Ceilings of_gpu = kernels::cuda::measure_ceilings();
        return of_gpu;
    }
#endif
    static const kernels::Ceilings of_cpu = kernels::cpu::measure_ceilings();
    return of_cpu;
}

std::string precision_key(Precision precision) {
    return precision == Precision::Half ? "fp16" : "fp32";
}

}  // namespace convscope
