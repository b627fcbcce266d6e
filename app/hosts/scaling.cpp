#include "app/hosts/scaling.hpp"

#include <algorithm>
#include <cmath>

namespace convscope::app {

WindowGeometry first_geometry(const Screen& screen, const WindowOptions& options) {
    const float unit = screen.has_scaled_units ? screen.scale : 1;
    const auto times = [](WindowSize size, float factor) {
        return WindowSize{static_cast<int>(std::lround(size.width * factor)),
                          static_cast<int>(std::lround(size.height * factor))};
    };
    const WindowSize room = times(screen.pixels, 1 / unit);
    const float usual = screen.scale / unit;
    // An old projector is smaller than the layout, which then shrinks to fit.
    const float fitting = std::min(1.0F * room.width / kSmallestWindow.width,
                                   1.0F * room.height / kSmallestWindow.height);
    const float factor =
        options.scale.value_or(std::max(0.5F, options.size ? usual : std::min(usual, fitting)));
    const WindowSize smallest = times(kSmallestWindow, factor);
    if (options.size) return {factor, times(*options.size, factor), smallest};
    const WindowSize preferred = times(kPreferredWindow, factor);
    const auto side = [&](int WindowSize::* axis) {
        return std::max(smallest.*axis, std::min(preferred.*axis, room.*axis * 15 / 16));
    };
    return {factor, {side(&WindowSize::width), side(&WindowSize::height)}, smallest};
}

float pixels_per_unit(WindowSize pixels, WindowSize units) {
    if (pixels.width <= 0 || units.width <= 0) return 1;
    // Wayland's scales are in 120ths. Sizes are rounded, so the bare ratio would waver in a resize.
    return std::round(120.0F * pixels.width / units.width) / 120;
}

}  // namespace convscope::app
