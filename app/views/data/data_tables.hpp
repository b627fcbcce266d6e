// The Data view's lists. A click on a row filters or sorts the grid.
#pragma once

#include "app/views/data/data_panel.hpp"

namespace convscope::app {

/// Precision and recall, the lowest recall first. `search` is the text of its field.
void draw_class_table(const DataPanel& panel, Rect area, std::string& search);

void draw_confused_pairs(const DataPanel& panel, Rect area);

/// The dead and the saturated channels first. Returns whether one was clicked.
bool draw_channel_table(Frame& frame, Rect area, const Scores& scores);

}  // namespace convscope::app
