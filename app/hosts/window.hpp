#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/hosts/host.hpp"
#include "app/hosts/scaling.hpp"

struct GLFWmonitor;
struct GLFWwindow;

namespace convscope::app {

/// The system's window. It starts hidden.
class Window final : public Host {
public:
    static constexpr WindowSize kSmallest = kSmallestWindow;

    /// Throws NoDisplay if there is no display, or none with OpenGL 3.3.
    explicit Window(const WindowOptions& options);

    GLFWwindow* handle() const { return window_.get(); }
    static bool is_on_wayland();
    /// On Wayland it follows the monitor that the window is on.
    float scale() const override;
    WindowSize pixels() const override;

    void show() override;
    /// Fills its monitor, or goes back to where it was. A window whose size was asked for stays.
    void set_full_screen(bool is_full) override;
    void set_title(const std::string& title) override;
    void present() override;

    WindowEvents take_events(std::optional<double> seconds) override;
    void wake() override;
    InputEvent held_modifiers() const override;

    void copy_text(const std::string& text) override;
    void copy_picture(const Image& picture) override;

    void attach_imgui() override;
    void detach_imgui() override;
    void feed_imgui(int earlier_events) override;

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
