#pragma once

#include <string>
#include <thread>
#include <vector>

#include <sys/types.h>

namespace convscope {

/// Another program, which ends with this object, or with this process however that ends.
class ChildProcess {
public:
    /// Looks for `arguments[0]` in $PATH, and has it write to the descriptors `out` and `err`.
    /// Throws a std::system_error if it cannot be started.
    ChildProcess(std::vector<std::string> arguments, int out, int err);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    /// From any thread.
    void stop() const;

private:
    pid_t process_ = 0;
    /// Linux kills the child when the thread that started it ends, so this one stays until then.
    std::thread parent_;
};

}  // namespace convscope
