#pragma once

#include <string>
#include <thread>
#include <vector>

#include <sys/types.h>

namespace convscope {

/// A child process, which is killed when this object is destroyed or this process ends in any way.
class ChildProcess {
public:
    /// Looks for `arguments[0]` in $PATH, and has it write to the descriptors `out` and `err`.
    /// Throws a std::system_error if it cannot be started.
    ChildProcess(std::vector<std::string> arguments, int out, int err);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    /// Stops the program. Any thread may call this.
    void stop() const;

private:
    pid_t process_ = 0;
    /// Linux kills the child when the thread that started it ends, so this one stays until then.
    std::thread parent_;
};

}  // namespace convscope
