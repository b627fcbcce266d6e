#pragma once

#include <functional>

namespace convscope::app {

/// From now on Ctrl+C, a hang-up or a request to terminate first removes any half-written file and
/// says so. The program still ends by that signal, so that a shell's loop stops too.
/// Call it before any thread is started.
void end_tidily_on_signals();

/// While it lives, each of those signals is first offered to `takes`, on another thread. If that
/// returns true, the program goes on.
class Reprieve {
public:
    explicit Reprieve(std::function<bool(int signal)> takes);
    Reprieve(const Reprieve&) = delete;
    Reprieve& operator=(const Reprieve&) = delete;
    ~Reprieve();
};

}  // namespace convscope::app
