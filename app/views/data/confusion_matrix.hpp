#pragma once

#include "app/views/data/data_panel.hpp"

namespace convscope::app {

/// A row for each true class and a column for each prediction. It zooms and pans, and draws only
/// the cells that are not zero, so that it serves for a thousand classes.
class ConfusionMatrix {
public:
    void draw(const DataPanel& panel, Rect area);

private:
    void steer(const Rect& canvas, bool is_hovered, float classes);

    // The part in sight, in shares of the whole.
    float side_ = 1;
    Point corner_;
    bool was_dragged_ = false;
};

}  // namespace convscope::app
