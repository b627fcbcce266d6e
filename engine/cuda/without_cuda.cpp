// Takes the place of this folder's other files in a build without CUDA.
#include "engine/base/errors.hpp"
#include "engine/run/backend.hpp"
#include "engine/run/devices.hpp"

namespace convscope {

const CudaStatus& cuda_status() {
    static const CudaStatus status{.obstacle = "this convscope was built without CUDA"};
    return status;
}

std::unique_ptr<Backend> make_cuda_backend(const Plan& /*plan*/) {
    throw MachineError(cuda_status().obstacle);
}

}  // namespace convscope
