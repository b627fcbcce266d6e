#include "tests/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

std::string contents(const Path& file) {
    return std::filesystem::is_empty(file) ? "" : read_file(file);
}

}  // namespace

pid_t start_process(const std::vector<std::string>& command, const Path& out, const Path& err) {
    std::vector<std::string> words = command;
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT,
                                     0600);
    pid_t process = 0;
    const int error =
        posix_spawnp(&process, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::runtime_error("cannot start " + command[0]);
    return process;
}

Outcome run_process(const std::vector<std::string>& command) {
    const Scratch scratch;
    int status = 0;
    waitpid(start_process(command, scratch / "out", scratch / "err"), &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            contents(scratch / "out"), contents(scratch / "err")};
}

bool is_installed(const std::string& program) {
    return run_process({"sh", "-c", R"(command -v "$0")", program}).status == 0;
}

Path convscope_program() {
    return std::filesystem::canonical("/proc/self/exe").parent_path() / "convscope";
}

Outcome convscope(const std::vector<std::string>& arguments,
                  const std::vector<std::string>& environment) {
    std::vector<std::string> command{"env", "-u", "DISPLAY", "WAYLAND_DISPLAY=none"};
    command.insert(command.end(), environment.begin(), environment.end());
    command.push_back(convscope_program());
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_process(command);
}

}  // namespace convscope::test
