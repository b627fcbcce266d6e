#pragma once

#include "app/panels/picture_row.hpp"
#include "app/ui/frame.hpp"

namespace convscope::app {

/// The choice of method, its pictures, its options and its progress.
class ExplainView {
public:
    void draw(Frame& frame, Rect area);

private:
    PictureRow pictures_;
};

}  // namespace convscope::app
