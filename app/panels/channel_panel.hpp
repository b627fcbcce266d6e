#pragma once

#include "app/ui/frame.hpp"

namespace convscope::app {

/// The chosen channel: large, through its stages, and with its filter, histogram and statistics.
class ChannelPanel {
public:
    void draw(Frame& frame, Rect area);

private:
    CachedTexture filter_;
};

}  // namespace convscope::app
