#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The safeguard's question: what would be lost, and Save, Discard or Cancel.
Point unsaved_dialog_size(const Safeguard& safeguard);
void draw_unsaved_dialog(Frame& frame, Rect area);

}  // namespace convscope::app
