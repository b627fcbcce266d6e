#include "app/cli/threads.hpp"

#include <cstdlib>
#include <filesystem>

#include <sys/auxv.h>
#include <unistd.h>

namespace convscope::app {

void restart_with_short_spins(char** argv) {
    if (std::getenv("GOMP_SPINCOUNT") || std::getenv("OMP_WAIT_POLICY")) return;
    // If the dynamic loader was started by hand, this process's file is the loader.
    if (getauxval(AT_BASE) == 0) return;
    std::error_code error;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
    if (!error && setenv("GOMP_SPINCOUNT", "20000", 1) == 0) execv(program.c_str(), argv);
}

}  // namespace convscope::app
