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

Device choose_device(DeviceChoice choice) {
    if (choice == DeviceChoice::Cpu) return Device::Cpu;
    if (cuda_status().is_usable()) return Device::Cuda;
    if (choice == DeviceChoice::Auto) return Device::Cpu;
    throw MachineError("cannot use CUDA: " + cuda_status().obstacle);
}

std::string device_key(Device device) {
    return device == Device::Cuda ? "cuda" : "cpu";
}

std::string device_title(Device device) {
    if (device == Device::Cuda) return cuda_status().gpu_name;
    const int threads = kernels::cpu::thread_count();
    return fmt::format("CPU, {} thread{}", threads, threads == 1 ? "" : "s");
}

const kernels::Ceilings& ceilings_of([[maybe_unused]] Device device) {
#if CONVSCOPE_WITH_CUDA
    if (device == Device::Cuda) {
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
