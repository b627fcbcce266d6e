#pragma once

#include "app/widgets/ui.hpp"

namespace convscope::app {

/// With its two ends, from the right of `area`. `meaning` goes before it.
void draw_colour_bar(Ui& ui, Rect area, const ColourScale& scale, std::string_view meaning = {});

}  // namespace convscope::app
