#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The parts of the input panel that belong to the drawing pad or a video.
class LivePanel {
public:
    static void draw_title(Frame& frame, Rect row);
    /// In the gallery's place.
    static void draw_tools(Frame& frame, Rect area);

    void draw_pad(Frame& frame, const Rect& area);

private:
    const std::shared_ptr<const void> lifetime_ = std::make_shared<int>();
    CachedTexture paper_;
};

}  // namespace convscope::app
