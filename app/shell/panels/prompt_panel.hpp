#pragma once

#include <vector>

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Asks how pictures are prepared, with each choice's predictions side by side.
class PromptPanel {
public:
    void draw(Frame& frame, Rect area);

private:
    /// Choices `first` up to `end`, in rows. Beside them is their picture, if they share one.
    void draw_group(Frame& frame, Rect area, int first, int end);
    void draw_picture(Frame& frame, const Rect& area, int choice);
    void draw_choice(Frame& frame, const Rect& tile, int index, bool has_picture);

    std::vector<CachedTexture> pictures_;
    bool saves_ = true;
};

}  // namespace convscope::app
