#include "engine/runtime/device/guest.hpp"

#include <omp.h>
#include <unistd.h>

#include "engine/runtime/device/cpu_quota.hpp"
#include "engine/runtime/device/devices.hpp"

namespace convscope {
namespace {

const pid_t kFirstProcess = getpid();

}  // namespace

bool is_forked() {
    return getpid() != kFirstProcess;
}

GuestScope::GuestScope() : threads_before_(omp_get_max_threads()) {
    omp_set_num_threads(is_forked() ? 1 : threads_within_quota().value_or(threads_before_));
    if (const CudaStatus* cuda = cuda_status_if_known(); cuda != nullptr && cuda->is_usable())
        gpu_before_ = switch_to_gpu(0);
}

GuestScope::~GuestScope() {
    if (gpu_before_ != 0) switch_to_gpu(gpu_before_);
    omp_set_num_threads(threads_before_);
}

}  // namespace convscope
