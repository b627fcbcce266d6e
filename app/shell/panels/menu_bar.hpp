#pragma once

#include "app/shell/storage/recents.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

struct RecentMenu {
    const Recents& list;
    std::function<void(const Path&)> open;
};

/// The menus, and the choice of model and device. Returns the bar's height.
float draw_menu_bar(Frame& frame, const RecentMenu& recent);

}  // namespace convscope::app
