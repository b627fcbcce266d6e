#pragma once

#include <optional>

#include "app/core/settings.hpp"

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
    bool allow_interop = true;
};

}  // namespace convscope::app
