// The signals are blocked and waited for, with no handler: tidying up takes locks and memory.
#include "app/cli/process/signals.hpp"

#include <csignal>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>

#include <unistd.h>

#include "engine/base/files.hpp"
#include "engine/base/temporary_folder.hpp"

namespace convscope::app {
namespace {

std::mutex reprieve_mutex;
std::function<bool(int)> reprieve;

bool is_reprieved(int number) {
    const std::scoped_lock lock(reprieve_mutex);
    return reprieve && reprieve(number);
}

void end_on_one_of(sigset_t signals) {
    int number = 0;
    while (number == 0 || is_reprieved(number)) sigwait(&signals, &number);
    abandon_writes();
    remove_temporary_folders();
    constexpr std::string_view kWords =
        "convscope: interrupted; unfinished files were not written\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kWords.data(), kWords.size());
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    static_cast<void>(std::raise(number));
}

}  // namespace

Reprieve::Reprieve(std::function<bool(int signal)> takes) {
    const std::scoped_lock lock(reprieve_mutex);
    reprieve = std::move(takes);
}

Reprieve::~Reprieve() {
    const std::scoped_lock lock(reprieve_mutex);
    reprieve = nullptr;
}

void end_tidily_on_signals() {
    // A write past the limit on a file's size then fails as on a full disk.
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    // A reader that has had enough must not cost the user a file that is yet to be written.
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
        struct sigaction action{};
        sigaction(number, nullptr, &action);
        // Under nohup, or in the background of a script, it is meant to be ignored.
        if (action.sa_handler != SIG_IGN) sigaddset(&signals, number);
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread(end_on_one_of, signals).detach();
}

}  // namespace convscope::app
