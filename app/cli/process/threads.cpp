#include "app/cli/process/threads.hpp"

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include <sys/auxv.h>
#include <unistd.h>

#include "engine/runtime/device/cpu_quota.hpp"

namespace convscope::app {

void restart_with_short_spins(char** argv) {
    const bool spins_long =
        std::getenv("GOMP_SPINCOUNT") == nullptr && std::getenv("OMP_WAIT_POLICY") == nullptr;
    const std::optional<int> threads = threads_within_quota();
    if (!spins_long && !threads) return;
    // If the dynamic loader was started by hand, this process's file is the loader.
    if (getauxval(AT_BASE) == 0) return;
    std::error_code error;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
    if (error || (spins_long && setenv("GOMP_SPINCOUNT", "20000", 1) != 0) ||
        (threads && setenv("OMP_NUM_THREADS", std::to_string(*threads).c_str(), 1) != 0))
        return;
    execv(program.c_str(), argv);
}

}  // namespace convscope::app
