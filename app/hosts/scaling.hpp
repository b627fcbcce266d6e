// Points of the layout, the window system's units, and pixels. On X11 a unit is a pixel, and the
// program enlarges itself by the monitor's scale. On Wayland the system has done that already: at
// 200% a unit is two pixels.
#pragma once

#include "app/hosts/window_options.hpp"

namespace convscope::app {

constexpr WindowSize kSmallestWindow{1200, 640};
constexpr WindowSize kPreferredWindow{1600, 960};

struct Screen {
    WindowSize pixels = kPreferredWindow;  ///< The room for windows.
    float scale = 1;
    bool has_scaled_units = false;
};

/// In the window system's units.
struct WindowGeometry {
    float units_per_point = 1;
    WindowSize size;
    WindowSize smallest;
};

WindowGeometry first_geometry(const Screen& screen, const WindowOptions& options);

/// One for a window with no area, as when it is minimised.
float pixels_per_unit(WindowSize pixels, WindowSize units);

}  // namespace convscope::app
