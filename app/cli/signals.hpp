#pragma once

namespace convscope::app {

/// From now on Ctrl+C, a hang-up or a request to terminate first removes any half-written file and
/// says so. The program still ends by that signal, so that a shell's loop stops too.
/// Call it before any thread is started.
void end_tidily_on_signals();

}  // namespace convscope::app
