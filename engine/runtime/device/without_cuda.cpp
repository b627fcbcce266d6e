// Takes the place of this folder's CUDA files in a build without CUDA.
#include "engine/base/errors.hpp"
#include "engine/runtime/device/device.hpp"
#include "engine/runtime/device/guest.hpp"
#include "engine/runtime/device/probe.hpp"

namespace convscope {

CudaStatus probe_cuda() {
    return {.obstacle = "this convscope was built without CUDA"};
}

std::int64_t free_gpu_bytes() {
    return 0;
}

std::unique_ptr<Device> make_cuda_device() {
    throw MachineError(cuda_status().obstacle);
}

int switch_to_gpu(int index) {
    return index;
}

void wait_for_default_stream() {}

void wait_for_all_streams() {}

}  // namespace convscope
