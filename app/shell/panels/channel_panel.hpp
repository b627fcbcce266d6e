#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The chosen channel: large, through its stages, and with its filter, histogram and statistics.
class ChannelPanel {
public:
    void draw(Frame& frame, Rect area);

private:
    void draw_large(Frame& frame, const Rect& area);

    CachedTexture filter_;
    CachedTexture deconv_;
};

}  // namespace convscope::app
