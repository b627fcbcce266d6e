#pragma once

#include "engine/image/image.hpp"

namespace convscope::app {

/// Puts the picture on the system's clipboard as image/png. GLFW takes only text, so wl-copy or
/// xclip holds it, also after this program has ended. Throws a MachineError if that fails.
void copy_to_clipboard(const Image& picture, bool is_wayland);

}  // namespace convscope::app
