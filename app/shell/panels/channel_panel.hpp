#pragma once

#include "app/core/explainer.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The chosen channel: large, through its stages, and with its filter, histogram and statistics.
class ChannelPanel {
public:
    void draw(Frame& frame, Rect area, const Explainer& deconv);

private:
    void draw_large(Frame& frame, const Rect& area, const Explainer& deconv);

    CachedTexture filter_;
    CachedTexture deconv_;
};

}  // namespace convscope::app
