// What the strip, the graph and the stages do alike for a layer's thumbnail.
#pragma once

#include "app/core/format.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The tensor's name if it fits `width` and is more than a number; otherwise its kind.
std::string caption_within(const Frame& frame, TensorId tensor, float width);

/// A tooltip under the cursor; a click chooses the layer.
void respond_as_layer(Frame& frame, TensorId tensor, Touch touch);

}  // namespace convscope::app
