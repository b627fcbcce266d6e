#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/hosts/window_options.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/files.hpp"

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
    std::vector<std::string> keys;  ///< Named as in the command table.
    std::vector<Path> dropped;
};

/// The system's window with its OpenGL 3.3 context, which is current on the creating thread.
/// It starts hidden. There can be one at a time.
class Window {
public:
    static constexpr WindowSize kSmallest{1200, 640};

    /// Throws NoDisplay if there is no display, or none with OpenGL 3.3.
    explicit Window(const WindowOptions& options);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window() = default;

    GLFWwindow* handle() const { return window_.get(); }
    /// Window units for each point of the layout.
    float scale() const { return scale_; }
    WindowSize pixels() const;

    void show() const;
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

    static WindowEvents& note_event(GLFWwindow* window);
    void listen();

    Library library_;
    float scale_ = 1;
    std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
    std::string title_;
    WindowEvents events_;
};

}  // namespace convscope::app
