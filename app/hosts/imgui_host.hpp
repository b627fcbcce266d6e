#pragma once

#include <deque>

#include "app/hosts/host.hpp"
#include "app/widgets/fonts.hpp"

namespace convscope::app {

/// Owns the ImGui context and its back ends. ImGui works in pixels, whatever the
/// window system's units are, so that text is sharp and lines lie on whole pixels.
class ImGuiHost {
public:
    explicit ImGuiHost(Host& host);
    ImGuiHost(const ImGuiHost&) = delete;
    ImGuiHost& operator=(const ImGuiHost&) = delete;
    ~ImGuiHost();

    Fonts& fonts() { return fonts_; }

    float scale() const { return scale_; }
    /// Between frames. It also loads the glyphs that the fonts have found lacking.
    void use_scale(float scale);

    /// Notes the mouse's presses. Before 1.87 ImGui would see two quick ones as one.
    void add_presses(std::span<const InputEvent> inputs);
    /// Whether there is input that ImGui has yet to see.
    bool has_queued_input() const;

    /// Asking the window for its size and the cursor takes several round trips to the display.
    void begin_frame(const FrameKeys& keys, bool with_cursor, bool asks_window);
    static void clear(WindowSize pixels, Colour ground);
    /// Draws the last finished frame into the current target.
    static void render();

private:
    void give_input(const FrameKeys& keys, bool takes_press);

    Host& host_;
    Fonts fonts_;
    std::deque<InputEvent> presses_;
    std::array<bool, ImGuiMouseButton_COUNT> was_down_{};
    int events_left_ = 0;
    float scale_ = 1;
};

}  // namespace convscope::app
