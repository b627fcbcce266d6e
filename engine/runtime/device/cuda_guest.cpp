#include "engine/runtime/device/guest.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

namespace convscope {

int switch_to_gpu(int index) {
    int before = index;
    if (cudaGetDevice(&before) == cudaSuccess && before != index) cudaSetDevice(index);
    return before;
}

void wait_for_default_stream() {
    kernels::cuda::check(cudaStreamSynchronize(cudaStreamLegacy), "waiting for a tensor");
}

void wait_for_all_streams() {
    kernels::cuda::check(cudaDeviceSynchronize(), "waiting for the GPU");
}

}  // namespace convscope
