#include "engine/runtime/device/probe.hpp"

#include <fmt/core.h>

#include "kernels/cuda/runtime/runtime.hpp"

namespace convscope {
namespace {

std::string why_no_device(cudaError_t status) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (status == cudaErrorNoDevice) return "no NVIDIA GPU was found";
    if (driver == 0 || status == cudaErrorStubLibrary) return "no NVIDIA driver is installed";
    if (status == cudaErrorInsufficientDriver) {
        return fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}",
                           driver / 1000, CUDART_VERSION / 1000);
    }
    return fmt::format("CUDA does not start: {}", cudaGetErrorString(status));
}

}  // namespace

std::string why_no_kernels(int error, std::string_view gpu, int architecture) {
    const std::string remedy =
        fmt::format("build with -DCMAKE_CUDA_ARCHITECTURES={}-real", architecture);
    switch (error) {
        case cudaErrorNoKernelImageForDevice:
        case cudaErrorInvalidDeviceFunction:
            return fmt::format("this build has no kernels for the {}; {}", gpu, remedy);
        case cudaErrorUnsupportedPtxVersion:
            return fmt::format(
                "the NVIDIA driver is too old to compile this build's kernels for the {}; "
                "update it to one for CUDA {}.{}, or {}",
                gpu, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, remedy);
        default:
            return fmt::format("CUDA does not start: {}",
                               cudaGetErrorString(static_cast<cudaError_t>(error)));
    }
}

CudaStatus probe_cuda() try {
    int devices = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&devices); status != cudaSuccess) {
        cudaGetLastError();
        return {.obstacle = why_no_device(status)};
    }
    cudaDeviceProp properties{};
    kernels::cuda::check(cudaGetDeviceProperties(&properties, 0), "querying the GPU");
    if (const cudaError_t status = kernels::cuda::try_loading_kernels(); status != cudaSuccess)
        return {.obstacle = why_no_kernels(status, properties.name,
                                           10 * properties.major + properties.minor)};
    return {.gpu_name = properties.name};
} catch (const kernels::cuda::CudaError& error) {
    return {.obstacle = error.what()};
}

std::int64_t free_gpu_bytes() {
    std::size_t free = 0;
    std::size_t total = 0;
    kernels::cuda::check(cudaMemGetInfo(&free, &total), "querying the GPU");
    return static_cast<std::int64_t>(free);
}

}  // namespace convscope
