#include <string>

#include "kernels/cuda/runtime.hpp"

namespace convscope::kernels::cuda {
namespace {

__global__ void probe() {}

}  // namespace

void check(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // Otherwise the next launch would be blamed for it.
    throw CudaError(std::string("CUDA failed while ") + action + ": " + cudaGetErrorString(status));
}

Stream make_stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    return Stream(stream);
}

Event make_event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "creating an event");
    return Event(event);
}

int multiprocessor_count() {
    int count = 0;
    check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0), "querying the GPU");
    return count;
}

bool has_kernels_for_device() {
    cudaFuncAttributes attributes{};
    const cudaError_t status = cudaFuncGetAttributes(&attributes, probe);
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
        cudaGetLastError();
        return false;
    }
    check(status, "starting the GPU");
    return true;
}

}  // namespace convscope::kernels::cuda
