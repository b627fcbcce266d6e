// Where the command line meets the window.
#pragma once

#include "app/cli/modes.hpp"
#include "app/hosts/window_options.hpp"
#include "app/shell/storage/preferences.hpp"

namespace convscope::app {

WindowChoices window_choices();

/// The window, a screenshot of it, or its benchmark.
ExitStatus run_window(Options options);

/// The same window, for the Python process that started this one.
ExitStatus run_for_python(Options options);

// What those two share.
/// The flags outrank what is remembered.
ViewSettings settings_from(const WindowFlags& flags, const std::optional<Preferences>& preferences);
WindowOptions window_options_of(const WindowFlags& flags);

}  // namespace convscope::app
