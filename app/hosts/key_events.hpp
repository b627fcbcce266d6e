// Keys and buttons as every host reports them. Codes and modifiers are GLFW's.
#pragma once

#include <optional>

#include "app/hosts/key_queue.hpp"

namespace convscope::app {

/// `printed` is what the key types with no modifier, if anything. Returns none for a key that does
/// nothing, or that only types: that is a character's event, which knows the keyboard's layout.
std::optional<InputEvent> key_event(int key, const char* printed, int modifiers);
InputEvent character_event(unsigned character);
InputEvent button_event(int button, bool is_down, int modifiers);

}  // namespace convscope::app
