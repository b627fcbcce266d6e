#pragma once

#include <string>

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Searches the classes, to explain one, or the layers, to show one; by name or number.
class SearchDialog {
public:
    static constexpr Point kSize{520, 480};

    void draw(Frame& frame, Rect area);
    void reset() { *this = {}; }

private:
    std::string typed_;
    int highlighted_ = 0;
    bool has_focus_ = false;
};

}  // namespace convscope::app
