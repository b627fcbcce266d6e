#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// What comes out of the model: its predictions, or its output as a picture.
class OutputPanel {
public:
    void draw(Frame& frame, Rect area);

private:
    void draw_maps(Frame& frame, Rect area);

    CachedTexture picture_;
};

}  // namespace convscope::app
