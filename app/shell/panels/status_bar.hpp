#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Where the network runs, how its maps reach the screen, and why.
std::string device_status(const Scene& scene);
std::string upload_status(const Atlas& atlas);

void draw_status_bar(Frame& frame, Rect area, const Atlas& atlas, double frame_seconds,
                     bool is_busy, bool shows_timings);

}  // namespace convscope::app
