#pragma once

#include "app/shell/dialogs/downloader.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

constexpr Point kHubDialogSize{600, 320};

/// The models that can be downloaded, and how far a download has come.
void draw_hub_dialog(Frame& frame, Downloader& downloader, Rect area);

}  // namespace convscope::app
