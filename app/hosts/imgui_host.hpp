#pragma once

#include "app/hosts/window.hpp"
#include "app/widgets/style.hpp"

namespace convscope::app {

/// Owns the ImGui context and its GLFW and OpenGL back ends.
class ImGuiHost {
public:
    explicit ImGuiHost(const Window& window);
    ImGuiHost(const ImGuiHost&) = delete;
    ImGuiHost& operator=(const ImGuiHost&) = delete;
    ~ImGuiHost();

    const Faces& faces() const { return faces_; }

    float scale() const { return scale_; }
    /// Between frames.
    void use_scale(float scale);

    /// Asking the window for its size and the cursor takes several round trips to the display.
    static void begin_frame(bool with_cursor, bool asks_window);
    static void clear(WindowSize pixels, Colour ground);
    /// Draws the last finished frame into the current target.
    static void render();

private:
    Faces faces_;
    float scale_ = 1;
};

}  // namespace convscope::app
