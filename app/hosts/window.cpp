#include "app/hosts/window.hpp"

#include <glad/gl.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>

#include "app/hosts/key_events.hpp"
#include "app/hosts/picture_clipboard.hpp"
#include "app/widgets/imgui_compat.hpp"
#include "engine/base/on_demand.hpp"

namespace convscope::app {
namespace {

std::string last_glfw_error() {
    const char* description = nullptr;
    glfwGetError(&description);
    return description ? description : "no reason given";
}

Screen primary_screen() {
    Screen screen{.has_scaled_units = Window::is_on_wayland()};
    if (GLFWmonitor* monitor = glfwGetPrimaryMonitor()) {
        glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &screen.pixels.width,
                               &screen.pixels.height);
        glfwGetMonitorContentScale(monitor, &screen.scale, nullptr);
    }
    return screen;
}

}  // namespace

Window::Library::Library() {
    if (const std::optional<std::string>& complaint = why_lacking(SystemLibrary::Glfw))
        throw NoDisplay("there is no display (" + *complaint + ")");
    if (glfwInit() == GLFW_FALSE)
        throw NoDisplay("there is no display (" + last_glfw_error() + ")");
}

Window::Library::~Library() {
    glfwTerminate();
}

Window::Window(const WindowOptions& options)
    : keeps_size_(options.size.has_value()), window_(nullptr, glfwDestroyWindow) {
    const auto [units_per_point, size, smallest] = first_geometry(primary_screen(), options);
    units_per_point_ = units_per_point;

    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_DEPTH_BITS, 0);
    glfwWindowHint(GLFW_STENCIL_BITS, 0);
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    // On a projector it must stay up while the speaker turns to another screen.
    glfwWindowHint(GLFW_AUTO_ICONIFY, GLFW_FALSE);
    glfwWindowHintString(GLFW_X11_CLASS_NAME, "convscope");
    window_.reset(glfwCreateWindow(size.width, size.height, "convscope", nullptr, nullptr));
    if (!window_) throw NoDisplay("the display offers no OpenGL 3.3 (" + last_glfw_error() + ")");
    glfwSetWindowSizeLimits(handle(), smallest.width, smallest.height, GLFW_DONT_CARE,
                            GLFW_DONT_CARE);
    glfwMakeContextCurrent(handle());
    if (gladLoadGL(glfwGetProcAddress) == 0) throw NoDisplay("OpenGL's functions cannot be loaded");
    glfwSwapInterval(1);
    listen();
}

WindowEvents& Window::note_event(GLFWwindow* window) {
    WindowEvents& events = static_cast<Window*>(glfwGetWindowUserPointer(window))->events_;
    events.any = true;
    return events;
}

// ImGui's back end is set up later, and passes on to these the events that it also wants.
void Window::listen() {
    const auto note = [](GLFWwindow* window, auto...) { note_event(window); };
    glfwSetWindowUserPointer(handle(), this);
    glfwSetCursorPosCallback(handle(), note);
    glfwSetCursorEnterCallback(handle(), note);
    glfwSetMouseButtonCallback(handle(), [](GLFWwindow* window, int button, int action,
                                            int modifiers) {
        note_event(window).inputs.push_back(button_event(button, action == GLFW_PRESS, modifiers));
    });
    glfwSetWindowContentScaleCallback(handle(), note);
    glfwSetScrollCallback(handle(), note);
    glfwSetFramebufferSizeCallback(handle(), note);
    glfwSetWindowRefreshCallback(handle(), note);
    glfwSetWindowFocusCallback(handle(), note);
    glfwSetKeyCallback(handle(), [](GLFWwindow* window, int key, int scancode, int action,
                                    int modifiers) {
        WindowEvents& events = note_event(window);
        const auto event = key_event(key, glfwGetKeyName(key, scancode), modifiers);
        // Enter answers one question, however long it is held.
        if (event && (action == GLFW_PRESS || (action == GLFW_REPEAT && event->name != "Enter")))
            events.inputs.push_back(*event);
    });
    glfwSetCharCallback(handle(), [](GLFWwindow* window, unsigned character) {
        note_event(window).inputs.push_back(character_event(character));
    });
    glfwSetWindowCloseCallback(handle(),
                               [](GLFWwindow* window) { note_event(window).asks_to_close = true; });
    glfwSetDropCallback(handle(), [](GLFWwindow* window, int count, const char** paths) {
        note_event(window).dropped.assign(paths, paths + count);
    });
}

bool Window::is_on_wayland() {
#if GLFW_VERSION_MAJOR * 100 + GLFW_VERSION_MINOR >= 304
    return glfwGetPlatform() == GLFW_PLATFORM_WAYLAND;
#else
    // Before 3.4 the library is built for one window system, which it names.
    return std::string_view(glfwGetVersionString()).find("Wayland") != std::string_view::npos;
#endif
}

float Window::scale() const {
    return units_per_point_ * (is_on_wayland() ? pixels_per_unit(pixels(), place().size) : 1);
}

Window::Place Window::place() const {
    Place place;
    if (!is_on_wayland()) glfwGetWindowPos(handle(), &place.left, &place.top);
    glfwGetWindowSize(handle(), &place.size.width, &place.size.height);
    return place;
}

/// The one that holds the window's middle. Wayland tells no window its place, but only its scale.
GLFWmonitor* Window::monitor() const {
    const Place own = place();
    float own_scale = 1;
    glfwGetWindowContentScale(handle(), &own_scale, nullptr);
    int count = 0;
    GLFWmonitor** monitors = glfwGetMonitors(&count);
    for (GLFWmonitor* monitor : std::span(monitors, count)) {
        const GLFWvidmode* mode = glfwGetVideoMode(monitor);
        float scale = 1;
        int left = 0;
        int top = 0;
        glfwGetMonitorContentScale(monitor, &scale, nullptr);
        glfwGetMonitorPos(monitor, &left, &top);
        const int x = own.left + own.size.width / 2 - left;
        const int y = own.top + own.size.height / 2 - top;
        const bool holds =
            mode != nullptr && x >= 0 && x < mode->width && y >= 0 && y < mode->height;
        if (is_on_wayland() ? scale == own_scale : holds) return monitor;
    }
    return glfwGetPrimaryMonitor();
}

void Window::set_full_screen(bool is_full) {
    if (keeps_size_ || is_full == before_full_screen_.has_value()) return;
    if (const std::optional<Place> before = std::exchange(before_full_screen_, std::nullopt)) {
        glfwSetWindowMonitor(handle(), nullptr, before->left, before->top, before->size.width,
                             before->size.height, GLFW_DONT_CARE);
    } else {
        GLFWmonitor* screen = monitor();
        const GLFWvidmode* mode = screen ? glfwGetVideoMode(screen) : nullptr;
        if (!mode) return;
        before_full_screen_ = place();
        glfwSetWindowMonitor(handle(), screen, 0, 0, mode->width, mode->height, mode->refreshRate);
    }
    events_.any = true;
}

WindowSize Window::pixels() const {
    WindowSize size;
    glfwGetFramebufferSize(handle(), &size.width, &size.height);
    return size;
}

void Window::show() {
    glfwShowWindow(handle());
}

void Window::set_title(const std::string& title) {
    if (std::exchange(title_, title) != title) glfwSetWindowTitle(handle(), title.c_str());
}

void Window::present() {
    glfwSwapBuffers(handle());
}

WindowEvents Window::take_events(std::optional<double> seconds) {
    if (!seconds) {
        glfwWaitEvents();
    } else if (*seconds > 0) {
        glfwWaitEventsTimeout(*seconds);
    } else {
        glfwPollEvents();
    }
    return std::exchange(events_, {});
}

void Window::wake() {
    glfwPostEmptyEvent();
}

InputEvent Window::held_modifiers() const {
    const auto is_held = [this](int left, int right) {
        return glfwGetKey(handle(), left) == GLFW_PRESS ||
               glfwGetKey(handle(), right) == GLFW_PRESS;
    };
    return {.has_control = is_held(GLFW_KEY_LEFT_CONTROL, GLFW_KEY_RIGHT_CONTROL),
            .has_shift = is_held(GLFW_KEY_LEFT_SHIFT, GLFW_KEY_RIGHT_SHIFT)};
}

void Window::copy_text(const std::string& text) {
    glfwSetClipboardString(handle(), text.c_str());
}

void Window::copy_picture(const Image& picture) {
    copy_to_clipboard(picture, is_on_wayland());
}

void Window::attach_imgui() {
    ImGui_ImplGlfw_InitForOpenGL(handle(), true);
}

void Window::detach_imgui() {
    ImGui_ImplGlfw_Shutdown();
}

void Window::feed_imgui(int earlier_events) {
    ImGui_ImplGlfw_NewFrame();
    if (!is_on_wayland()) return;
    ImGuiIO& io = ImGui::GetIO();
    const WindowSize size = pixels();
    const WindowSize units{static_cast<int>(io.DisplaySize.x), static_cast<int>(io.DisplaySize.y)};
    compat::scale_cursor(pixels_per_unit(size, units), earlier_events);
    io.DisplaySize = {static_cast<float>(size.width), static_cast<float>(size.height)};
    io.DisplayFramebufferScale = {1, 1};
}

}  // namespace convscope::app
