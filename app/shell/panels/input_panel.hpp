#pragma once

#include <vector>

#include "app/shell/panels/live_panel.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The input as the network sees it, the way through its folder, and the gallery of samples.
class InputPanel {
public:
    static constexpr float kWidth = 252;

    /// The height that the panel needs around a picture of this side, padding left out.
    static float height_with(const Frame& frame, float picture_side);

    void draw(Frame& frame, Rect area);

private:
    void draw_picture(Frame& frame, const Rect& area);
    void draw_crop(Frame& frame, const Rect& area);
    void draw_gallery(Frame& frame, Rect area);

    std::vector<CachedTexture> thumbnails_;
    CachedTexture whole_;
    LivePanel live_;
    bool was_dragged_ = false;
};

}  // namespace convscope::app
