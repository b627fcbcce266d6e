#pragma once

#include "app/core/portraits.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The preview and the patches that are wished for, as squares side by side that fill `rect`.
/// `slot` tells the textures of one frame apart.
void draw_portrait(Frame& frame, Rect rect, const Portrait& portrait, const PortraitWishes& wishes,
                   int slot);

/// Says what is being made, or what went wrong, from the right of `row`.
void draw_portrait_status(Ui& ui, const Rect& row, const Portraits& portraits);

}  // namespace convscope::app
