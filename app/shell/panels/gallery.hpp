#pragma once

#include "app/core/thumbnails.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Two rows of thumbnails: the pictures of the user's folder, or else the samples.
class Gallery {
public:
    /// Zero if there is nothing to show.
    static float height_for(const Frame& frame, float width);

    void draw(Frame& frame, const Rect& area, Thumbnails& thumbnails);

private:
    void draw_samples(Frame& frame, const Rect& area);
    void draw_folder(Frame& frame, const Rect& area, Thumbnails& thumbnails);

    std::vector<CachedTexture> textures_;
    Path revealed_;  ///< The gallery scrolls to a picture only when it becomes the input.
};

}  // namespace convscope::app
