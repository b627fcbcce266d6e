#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The class that is being explained, and how it stands among the others.
class ClassPanel {
public:
    void draw(Frame& frame, Rect area, int class_index);

private:
    void follow(const Scene& scene);

    std::weak_ptr<const Snapshot> read_from_;
    Floats output_;
    Floats logits_;  ///< Empty unless there is one for each class.
    ChannelStatistics statistics_{};
};

}  // namespace convscope::app
