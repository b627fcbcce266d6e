#pragma once

#include <string>

#include "app/shell/dialogs/search.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// One box that finds a layer to show, a class to explain or a command to run.
class SearchDialog {
public:
    static constexpr Point kSize{600, 480};

    void draw(Frame& frame, Rect area);
    void reset() { *this = {}; }

private:
    std::string typed_;
    std::optional<std::string> searched_;
    std::weak_ptr<const LoadedModel> searched_in_;
    std::vector<SearchHit> hits_;
    int highlighted_ = 0;
    bool has_focus_ = false;
};

}  // namespace convscope::app
