#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Every tensor as a live thumbnail with its name and shape, grouped by block.
class LayerStrip {
public:
    static constexpr float kHeight = 116;

    void draw(Frame& frame, Rect area, bool shows_timings);

private:
    TensorId revealed_ = -1;  ///< The strip scrolls to a layer only when it becomes the chosen one.
};

}  // namespace convscope::app
