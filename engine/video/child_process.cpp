#include "engine/video/child_process.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <future>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace convscope {
namespace {

/// Runs in the vfork child, which may only make system calls. On failure, writes errno to `report`.
[[noreturn]] void become(char* const* arguments, pid_t parent, int out, int err, int report) {
    // The program blocks some signals, which the child should still get.
    sigset_t none;
    sigemptyset(&none);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0 &&
        sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
        execvp(arguments[0], arguments);
    }
    const int error = errno;
    [[maybe_unused]] const ssize_t written = write(report, &error, sizeof error);
    _exit(1);
}

/// posix_spawn cannot set the signal of a parent's death, and fork would copy the page tables of
/// the model and of the GPU's driver.
[[gnu::noinline]] pid_t branch_off(char* const* arguments, int out, int err, int report) {
    const pid_t parent = getpid();
    // NOLINTNEXTLINE(bugprone-unsafe-functions,cert-msc24-c,cert-msc33-c)
    const pid_t child = vfork();
    if (child == 0) become(arguments, parent, out, err, report);
    return child;
}

/// Returns the error number, or zero.
int spawn(pid_t& process, std::vector<std::string>& arguments, int out, int err) {
    std::vector<char*> pointers;
    pointers.reserve(arguments.size() + 1);
    for (std::string& argument : arguments) pointers.push_back(argument.data());
    pointers.push_back(nullptr);
    std::array<int, 2> report{};
    if (pipe2(report.data(), O_CLOEXEC) != 0) return errno;
    process = branch_off(pointers.data(), out, err, report[1]);
    int error = process < 0 ? errno : 0;
    close(report[1]);
    if (read(report[0], &error, sizeof error) > 0) waitpid(process, nullptr, 0);
    close(report[0]);
    return error;
}

}  // namespace

ChildProcess::ChildProcess(std::vector<std::string> arguments, int out, int err) {
    std::promise<int> started;
    std::future<int> outcome = started.get_future();
    parent_ = std::thread([&, started = std::move(started)]() mutable {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, nullptr);
        const int error = spawn(process_, arguments, out, err);
        started.set_value(error);
        // It is not reaped here, so that `stop` never meets another process with its number.
        siginfo_t ending{};
        if (error == 0) waitid(P_PID, process_, &ending, WEXITED | WNOWAIT);
    });
    if (const int error = outcome.get(); error != 0) {
        parent_.join();
        throw std::system_error(error, std::generic_category());
    }
}

ChildProcess::~ChildProcess() {
    stop();
    parent_.join();
    waitpid(process_, nullptr, 0);
}

void ChildProcess::stop() const {
    kill(process_, SIGKILL);
}

}  // namespace convscope
