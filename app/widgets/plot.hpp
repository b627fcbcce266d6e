#pragma once

#include "app/widgets/ui.hpp"

namespace convscope::app {

struct Series {
    std::string name;
    std::vector<Point> points;  ///< By rising x.
    Colour colour;
};

struct Plot {
    std::string heading;
    std::string x_name;
    std::string y_unit;
    std::vector<Series> series;
    std::optional<float> marker;   ///< An x to draw a line at.
    std::optional<float> ceiling;  ///< A y that the axis always reaches.
    float least_span = 1;          ///< Of the x axis.
    /// In place of the tooltip of the values at an x.
    std::function<void(float x)> describe;
};

/// Curves with axes, a legend and their values under the cursor. The y axis always holds zero.
/// Returns the x at which the mouse button is held down.
std::optional<float> draw_plot(Ui& ui, const std::string& id, Rect area, const Plot& plot);

}  // namespace convscope::app
