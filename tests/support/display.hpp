// An X display for the tests, and what only another X client can do to a window.
#pragma once

#include <functional>
#include <string>

#include "engine/base/files.hpp"
#include "engine/image/image.hpp"

namespace convscope::test {

/// Points DISPLAY at an Xvfb of this process's own, so that no click lands on the user's desktop;
/// or at $CONVSCOPE_TEST_DISPLAY, if that is set. Returns why it cannot, or nothing.
std::string use_test_display();

/// What is on the screen.
Image grab_screen(int left, int top, int width, int height);

/// As a window manager does for the close button.
void ask_to_close(unsigned long window);

/// Drops a file on a window by the XDND protocol, as a file manager does. `let_window_run` must
/// have the window handle its events.
void drop_file(unsigned long window, const Path& file, const std::function<void()>& let_window_run);

}  // namespace convscope::test
