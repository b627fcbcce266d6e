#include "engine/runtime/device/cpu_quota.hpp"

#include <cstdlib>

#include "engine/base/control_group.hpp"
#include "kernels/cpu/matmul.hpp"

namespace convscope {

std::optional<int> threads_within_quota() {
    static const std::optional<int> quota = ControlGroups().processors();
    if (std::getenv("OMP_NUM_THREADS")) return std::nullopt;
    return quota < kernels::cpu::thread_count() ? quota : std::nullopt;
}

}  // namespace convscope
