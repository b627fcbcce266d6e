#pragma once

#include "app/shell/panels/gallery.hpp"
#include "app/shell/panels/live_panel.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The input as the network sees it, the way through its folder, and the gallery.
class InputPanel {
public:
    static constexpr float kWidth = 252;

    /// The height that the panel needs around a picture of this side, padding left out.
    static float height_with(const Frame& frame, float picture_side);

    void draw(Frame& frame, Rect area, Thumbnails& thumbnails);

private:
    void draw_picture(Frame& frame, const Rect& area);
    void draw_crop(Frame& frame, const Rect& area);
    void steer_cover(Frame& frame, const Rect& picture);

    Gallery gallery_;
    CachedTexture whole_;
    LivePanel live_;
    bool was_dragged_ = false;
    bool is_resizing_ = false;
};

}  // namespace convscope::app
