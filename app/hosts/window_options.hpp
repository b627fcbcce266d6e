#pragma once

#include <optional>
#include <set>
#include <string>

#include "app/core/settings.hpp"
#include "engine/model/run_options.hpp"

namespace convscope::app {

struct WindowSize {
    int width = 0;
    int height = 0;
};

/// How the window starts.
struct WindowOptions {
    std::optional<WindowSize> size;  ///< Before scaling. By default it suits the screen.
    std::optional<float> scale;      ///< By default the monitor's.
    ViewSettings settings;
    std::set<std::string> given_settings;  ///< By flags, which outrank what is remembered.
    std::optional<std::string> layer;
    std::optional<int> channel;
    bool allow_interop = true;
};

}  // namespace convscope::app
