// Where the command line meets the window.
#pragma once

#include "app/cli/modes.hpp"

namespace convscope::app {

WindowChoices window_choices();

/// The window, a screenshot of it, or its benchmark.
ExitStatus run_window(Options options);

}  // namespace convscope::app
