#include "app/hosts/window.hpp"

#include <glad/gl.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <utility>

#include <GLFW/glfw3.h>

namespace convscope::app {
namespace {

constexpr WindowSize kPreferred{1600, 960};

std::string last_glfw_error() {
    const char* description = nullptr;
    glfwGetError(&description);
    return description ? description : "no reason given";
}

std::string capital(unsigned character) {
    return {static_cast<char>(std::toupper(static_cast<int>(character)))};
}

/// Plain characters are left to the character callback, which knows the keyboard's layout.
std::optional<std::string> key_name(int key, int scancode, int modifiers) {
    static const std::map<int, std::string> named{
        {GLFW_KEY_LEFT, "Left"},     {GLFW_KEY_RIGHT, "Right"},    {GLFW_KEY_UP, "Up"},
        {GLFW_KEY_DOWN, "Down"},     {GLFW_KEY_PAGE_UP, "PageUp"}, {GLFW_KEY_PAGE_DOWN, "PageDown"},
        {GLFW_KEY_ESCAPE, "Escape"}, {GLFW_KEY_ENTER, "Enter"},    {GLFW_KEY_KP_ENTER, "Enter"},
        {GLFW_KEY_F1, "F1"},         {GLFW_KEY_F2, "F2"},          {GLFW_KEY_F3, "F3"},
        {GLFW_KEY_F4, "F4"},         {GLFW_KEY_F5, "F5"},          {GLFW_KEY_F11, "F11"}};
    const bool has_control = (modifiers & GLFW_MOD_CONTROL) != 0;
    const std::string prefix = std::string(has_control ? "Ctrl+" : "") +
                               ((modifiers & GLFW_MOD_SHIFT) != 0 ? "Shift+" : "");
    if (const auto found = named.find(key); found != named.end()) return prefix + found->second;
    const char* printed = has_control ? glfwGetKeyName(key, scancode) : nullptr;
    if (!printed) return std::nullopt;
    // On a layout with no Latin letters, shortcuts go by the key's place.
    const auto first_byte = static_cast<unsigned char>(printed[0]);
    return prefix + capital(first_byte < 128 ? first_byte : key);
}

struct Screen {
    WindowSize room = kPreferred;
    float scale = 1;
};

Screen primary_screen() {
    Screen screen;
    if (GLFWmonitor* monitor = glfwGetPrimaryMonitor()) {
        glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &screen.room.width, &screen.room.height);
        glfwGetMonitorContentScale(monitor, &screen.scale, nullptr);
    }
    return screen;
}

int scaled(int points, float scale) {
    return static_cast<int>(std::lround(points * scale));
}

}  // namespace

Window::Library::Library() {
    if (glfwInit() == GLFW_FALSE)
        throw NoDisplay("there is no display (" + last_glfw_error() + ")");
}

Window::Library::~Library() {
    glfwTerminate();
}

Window::Window(const WindowOptions& options) : window_(nullptr, glfwDestroyWindow) {
    const Screen screen = primary_screen();
    // An old projector is smaller than the layout, which then shrinks to fit.
    const float fitting = std::min(1.0F * screen.room.width / kSmallest.width,
                                   1.0F * screen.room.height / kSmallest.height);
    scale_ = options.scale.value_or(
        std::max(0.5F, options.size ? screen.scale : std::min(screen.scale, fitting)));
    const WindowSize smallest{scaled(kSmallest.width, scale_), scaled(kSmallest.height, scale_)};
    const auto side = [&](int WindowSize::* axis) {
        if (options.size) return scaled((*options.size).*axis, scale_);
        return std::max(smallest.*axis,
                        std::min(scaled(kPreferred.*axis, scale_), screen.room.*axis * 15 / 16));
    };

    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_DEPTH_BITS, 0);
    glfwWindowHint(GLFW_STENCIL_BITS, 0);
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    glfwWindowHintString(GLFW_X11_CLASS_NAME, "convscope");
    window_.reset(glfwCreateWindow(side(&WindowSize::width), side(&WindowSize::height), "convscope",
                                   nullptr, nullptr));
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
    glfwSetMouseButtonCallback(handle(), note);
    glfwSetScrollCallback(handle(), note);
    glfwSetFramebufferSizeCallback(handle(), note);
    glfwSetWindowRefreshCallback(handle(), note);
    glfwSetWindowFocusCallback(handle(), note);
    glfwSetKeyCallback(
        handle(), [](GLFWwindow* window, int key, int scancode, int action, int modifiers) {
            WindowEvents& events = note_event(window);
            const auto name = key_name(key, scancode, modifiers);
            // Enter answers one question, however long it is held.
            const bool counts = action == GLFW_PRESS || (action == GLFW_REPEAT && name != "Enter");
            if (name && counts) events.keys.push_back(*name);
        });
    glfwSetCharCallback(handle(), [](GLFWwindow* window, unsigned character) {
        WindowEvents& events = note_event(window);
        if (character < 128) events.keys.push_back(capital(character));
    });
    glfwSetWindowCloseCallback(handle(),
                               [](GLFWwindow* window) { note_event(window).asks_to_close = true; });
    glfwSetDropCallback(handle(), [](GLFWwindow* window, int count, const char** paths) {
        note_event(window).dropped.assign(paths, paths + count);
    });
}

WindowSize Window::pixels() const {
    WindowSize size;
    glfwGetFramebufferSize(handle(), &size.width, &size.height);
    return size;
}

void Window::show() const {
    glfwShowWindow(handle());
}

void Window::set_title(const std::string& title) {
    if (std::exchange(title_, title) != title) glfwSetWindowTitle(handle(), title.c_str());
}

void Window::present() const {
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

}  // namespace convscope::app
