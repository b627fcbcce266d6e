#pragma once

#include <chrono>
#include <optional>

#include "app/hosts/imgui_host.hpp"
#include "app/shell/layout.hpp"
#include "app/shell/storage/preferences.hpp"
#include "app/widgets/ui_memory.hpp"

namespace convscope::app {

/// The window's loop. It draws only after something has happened, and otherwise sleeps.
class Application {
public:
    /// `workspace` and `host` must outlive this.
    Application(Workspace& workspace, Host& host, bool allows_interop);
    Application(const Application&) = delete;
    Application& operator=(const Application&) = delete;
    ~Application();

    /// Opens the window with its first frame drawn.
    void show();
    /// Until the user closes the window. `between_steps` is called whenever the host has been
    /// woken.
    void run(Preferences& preferences, const std::function<void()>& between_steps = {});
    /// Something has changed from outside, so the next step draws.
    void invalidate();

    /// Handles what has happened, sleeping for up to `longest_wait` seconds if nothing has.
    /// Returns whether it drew a frame.
    bool step(std::optional<double> longest_wait);

    /// Waits until the explanation or the measurements that the view asks for are complete.
    void finish_work();

    /// Microseconds from a decoded image.
    struct Latency {
        double to_scene = 0;
        double to_drawn_frame = 0;  ///< Without the swap.
    };
    Latency time_new_image(const Image& decoded);

    /// The window as it would look now, with no cursor over it.
    Image capture();
    /// The same, once all that it shows has been computed.
    Image finished_picture();
    /// Waits for all that the figure shows, and writes it. Throws if either fails.
    void write_figure(FigureRequest request);

    const Landmarks& landmarks() const { return landmarks_; }
    const Atlas& atlas() const { return atlas_; }

private:
    using Clock = std::chrono::steady_clock;

    std::optional<double> seconds_to_sleep(std::optional<double> longest_wait) const;
    void take_results();
    void choose_scale();
    FrameKeys take_keys();
    void build_frame(const FrameKeys& keys, bool with_cursor);
    void lay_out(const FrameKeys& keys, bool with_cursor, bool asks_window);
    void render() const;
    void report(const std::exception_ptr& fault);
    void show_maps();
    std::optional<FigureExport::Write> advance_export();
    void follow_export();
    void save_view(const Path& file);
    void copy(const Clipping& clipping);

    Workspace& workspace_;
    Host& host_;
    ImGuiHost imgui_;
    Atlas atlas_;
    MapPainter maps_;
    Textures textures_;
    Layout layout_{workspace_};
    Landmarks landmarks_;
    UiMemory memory_;
    KeyQueue keys_;
    std::optional<Clipping> copied_;  ///< In this frame.
    std::weak_ptr<const Scene> faulty_;
    Dialog dialog_ = Dialog::None;  ///< After the last frame.
    int frames_owed_ = 0;
    int polls_owed_ = 1;  ///< Frames that must ask the window, since something happened to it.
    WindowSize pixels_;
    Clock::time_point animate_until_;
    double frame_seconds_ = 0;
};

}  // namespace convscope::app
