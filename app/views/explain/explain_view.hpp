#pragma once

#include "app/widgets/network/frame.hpp"
#include "app/widgets/picture_row.hpp"

namespace convscope::app {

/// The choice of method, its pictures, its options and its progress.
class ExplainView {
public:
    void draw(Frame& frame, Rect area);

private:
    PictureRow pictures_;
};

}  // namespace convscope::app
