#pragma once

#include <string>

#include "app/ui/frame.hpp"

namespace convscope::app {

/// Searches all classes by name or number, and explains the chosen one.
class ClassDialog {
public:
    static constexpr Point kSize{440, 480};

    void draw(Frame& frame, Rect area);
    void reset() { *this = {}; }

private:
    std::string typed_;
    int highlighted_ = 0;
    bool has_focus_ = false;
};

}  // namespace convscope::app
