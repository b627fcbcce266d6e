#pragma once

#include <span>

#include "app/widgets/ui.hpp"
#include "engine/runtime/statistics.hpp"

namespace convscope::app {

/// The spread of the finite values, with the count on a logarithmic scale: most values of a
/// rectified map are zero, and would flatten all the others. `marked` gets a line.
void draw_histogram(Ui& ui, Rect area, std::span<const float> values,
                    const ChannelStatistics& statistics, std::optional<float> marked);

}  // namespace convscope::app
