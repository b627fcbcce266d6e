#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

constexpr Point kHubDialogSize{600, 320};

/// The models that can be downloaded, and how far a download has come.
void draw_hub_dialog(Frame& frame, Rect area);

}  // namespace convscope::app
