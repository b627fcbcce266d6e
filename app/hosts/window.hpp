#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/hosts/key_queue.hpp"
#include "app/hosts/scaling.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/files.hpp"

struct GLFWmonitor;
struct GLFWwindow;

namespace convscope::app {

class NoDisplay : public MachineError {
public:
    using MachineError::MachineError;
};

/// What has happened since the last call to Window::take_events.
struct WindowEvents {
    bool any = false;
    bool asks_to_close = false;
    std::vector<InputEvent> inputs;
    std::vector<Path> dropped;
};

/// The system's window with its OpenGL 3.3 context, which is current on the creating thread.
/// It starts hidden. There can be one at a time.
class Window {
public:
    static constexpr WindowSize kSmallest = kSmallestWindow;

    /// Throws NoDisplay if there is no display, or none with OpenGL 3.3.
    explicit Window(const WindowOptions& options);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window() = default;

    GLFWwindow* handle() const { return window_.get(); }
    static bool is_on_wayland();
    /// Pixels for each point of the layout. On Wayland it follows the monitor that the window is
    /// on.
    float scale() const;
    WindowSize pixels() const;

    void show() const;
    /// Fills its monitor, or goes back to where it was. A window whose size was asked for stays.
    void set_full_screen(bool is_full);
    void set_title(const std::string& title);
    void present() const;

    /// Sleeps until there is an event, for at most `seconds` if that is given.
    WindowEvents take_events(std::optional<double> seconds);
    /// Ends that sleep, from any thread.
    static void wake();

private:
    struct Library {
        Library();
        Library(const Library&) = delete;
        Library& operator=(const Library&) = delete;
        ~Library();
    };

    struct Place {
        int left = 0;
        int top = 0;
        WindowSize size;
    };

    Place place() const;
    GLFWmonitor* monitor() const;
    static WindowEvents& note_event(GLFWwindow* window);
    void listen();

    Library library_;
    float units_per_point_ = 1;
    bool keeps_size_;
    std::optional<Place> before_full_screen_;
    std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
    std::string title_;
    WindowEvents events_;
};

}  // namespace convscope::app
