#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The menus, and the choice of model and device. Returns the bar's height.
float draw_menu_bar(Frame& frame);

}  // namespace convscope::app
