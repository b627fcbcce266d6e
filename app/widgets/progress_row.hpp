#pragma once

#include "app/widgets/ui.hpp"
#include "engine/base/time_left.hpp"

namespace convscope::app {

/// The progress of long work: a bar, the time left, and a button that stops or resumes it.
class ProgressRow {
public:
    /// From the right of `row`. Returns whether the button was clicked.
    bool draw(Ui& ui, const std::string& id, Rect& row, double share, bool is_running);

private:
    TimeLeft time_left_;
    double last_share_ = 0;
    std::string words_;
};

}  // namespace convscope::app
