#include "app/cli/signals.hpp"

#include <atomic>
#include <csignal>
#include <string_view>
#include <thread>

#include <semaphore.h>
#include <unistd.h>

#include "engine/base/files.hpp"

namespace convscope::app {
namespace {

sem_t has_signal;
std::atomic<int> caught = 0;

/// A handler may do next to nothing, so a thread does the work.
extern "C" void on_signal(int number) {
    caught = number;
    sem_post(&has_signal);
}

void end_when_signalled() {
    while (sem_wait(&has_signal) != 0) {
    }
    abandon_writes();
    constexpr std::string_view kWords =
        "convscope: interrupted; unfinished files were not written\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kWords.data(), kWords.size());
    static_cast<void>(std::signal(caught, SIG_DFL));
    static_cast<void>(std::raise(caught));
}

}  // namespace

void end_tidily_on_signals() {
    // A write past the limit on a file's size then fails as on a full disk.
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    sem_init(&has_signal, 0, 0);
    std::thread(end_when_signalled).detach();
    for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
        // Under nohup, or in the background of a script, it is meant to be ignored.
        if (std::signal(number, on_signal) == SIG_IGN)
            static_cast<void>(std::signal(number, SIG_IGN));
    }
}

}  // namespace convscope::app
