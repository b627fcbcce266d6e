#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

constexpr Point kKeysSheetSize{1200, 690};
constexpr Point kModelSheetSize{620, 400};

/// Every key, from the command table, and what the mouse does.
void draw_keys_sheet(Frame& frame, Rect area);

/// The model's card.
void draw_model_sheet(Frame& frame, Rect area);

}  // namespace convscope::app
