#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "app/hosts/egl_surface.hpp"
#include "app/hosts/host.hpp"

namespace convscope::app {

/// What a browser reports. Places and sizes are in CSS pixels.
struct BrowserEvent {
    enum class Kind : std::uint8_t { Move, Leave, Press, Release, Wheel, Key, Modifiers, Resize };

    Kind kind = Kind::Move;
    float x = 0;  ///< The pointer's place, the wheel's distance or the new size.
    float y = 0;
    float ratio = 1;  ///< Pixels for each CSS pixel, with a new size.
    int button = 0;   ///< Left, right, middle.
    std::string key;  ///< As KeyboardEvent.key.
    bool has_control = false;
    bool has_shift = false;
};

/// The host for a notebook: it draws with no display, and hands on each frame that differs from the
/// one before.
class Offscreen final : public Host {
public:
    /// `cursor` is a CSS cursor's name.
    using Sink = std::function<void(const Image& frame, std::string_view cursor)>;

    /// Throws NoDisplay if OpenGL cannot be had.
    Offscreen(WindowSize size, Sink sink);

    /// From any thread.
    void post(BrowserEvent event);

    /// A cell that is smaller than the layout shrinks it.
    float scale() const override;
    WindowSize pixels() const override { return surface_.size(); }
    void present() override;

    WindowEvents take_events(std::optional<double> seconds) override;
    void wake() override;
    InputEvent held_modifiers() const override { return modifiers_; }

    void copy_text(const std::string& text) override;
    void copy_picture(const Image& picture) override;

    void attach_imgui() override;
    void feed_imgui(int earlier_events) override;

private:
    using Clock = std::chrono::steady_clock;

    std::vector<BrowserEvent> next_batch(std::optional<double> seconds);
    void apply(const BrowserEvent& event, WindowEvents& events);

    EglSurface surface_;
    Sink sink_;
    float ratio_ = 1;
    std::optional<std::array<float, 2>> pointer_;
    std::array<bool, 3> buttons_{};
    std::array<float, 2> wheel_{};
    InputEvent modifiers_;
    std::vector<int> keys_;  ///< Pressed since ImGui was last fed.
    std::u32string typed_;
    Image sent_;
    std::string_view sent_cursor_;
    Clock::time_point fed_at_ = Clock::now();
    Clock::time_point presented_at_;

    std::condition_variable arrival_;
    std::mutex mutex_;  // Guards the rest.
    std::deque<BrowserEvent> waiting_;
    bool is_woken_ = false;
};

}  // namespace convscope::app
