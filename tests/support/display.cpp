#include "tests/support/display.hpp"

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <sys/wait.h>

#include "engine/base/text.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

// Last, since its macros take names that the headers above use.
// clang-format off
#include <X11/Xlib.h>
#include <X11/Xutil.h>
// clang-format on

namespace convscope::test {
namespace {

constexpr int kPatience = 2000;  // Rounds of waiting, of about 10 ms each.

class VirtualDisplay {
public:
    VirtualDisplay()
        : server_(start_process({"Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset",
                                 "-screen", "0", "1920x1080x24"},
                                scratch_.write("number", ""), scratch_ / "log")) {
        for (int i = 0; i < kPatience && std::filesystem::file_size(scratch_ / "number") < 2; ++i) {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
        name = fmt::format(":{}", trimmed(read_file(scratch_ / "number")));
    }
    VirtualDisplay(const VirtualDisplay&) = delete;
    VirtualDisplay& operator=(const VirtualDisplay&) = delete;
    ~VirtualDisplay() {
        kill(server_, SIGTERM);
        waitpid(server_, nullptr, 0);
    }

    std::string name;

private:
    Scratch scratch_;
    pid_t server_;
};

auto connect() {
    std::unique_ptr<Display, int (*)(Display*)> display(XOpenDisplay(nullptr), XCloseDisplay);
    if (!display) throw std::runtime_error("cannot open the display");
    return display;
}

std::string file_uri(const Path& file) {
    std::string uri = "file://";
    for (const unsigned char byte : file.native()) {
        uri += byte > ' ' && byte < 127 && byte != '%' ? std::string(1, static_cast<char>(byte))
                                                       : fmt::format("%{:02X}", byte);
    }
    return uri + "\r\n";
}

}  // namespace

std::string use_test_display() {
    if (!is_installed("xdotool")) return "xdotool is not installed";
    const char* name = std::getenv("CONVSCOPE_TEST_DISPLAY");
    if (!name) {
        if (!is_installed("Xvfb")) return "Xvfb is not installed";
        static const VirtualDisplay display;
        name = display.name.c_str();
    }
    setenv("DISPLAY", name, 1);
    unsetenv("WAYLAND_DISPLAY");
    return {};
}

Image grab_screen(int left, int top, int width, int height) {
    const auto display = connect();
    XImage* grabbed = XGetImage(display.get(), XDefaultRootWindow(display.get()), left, top, width,
                                height, AllPlanes, ZPixmap);
    Image image = Image::black(width, height, 3);
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            const unsigned long pixel = XGetPixel(grabbed, x, y);
            for (int i = 0; i < 3; ++i) image.at(x, y)[i] = pixel >> (16 - 8 * i) & 0xFF;
        }
    }
    XDestroyImage(grabbed);
    return image;
}

void ask_to_close(unsigned long window) {
    const auto connection = connect();
    Display* display = connection.get();
    XEvent event{.xclient = {.type = ClientMessage,
                             .window = window,
                             .message_type = XInternAtom(display, "WM_PROTOCOLS", False),
                             .format = 32}};
    event.xclient.data.l[0] = static_cast<long>(XInternAtom(display, "WM_DELETE_WINDOW", False));
    XSendEvent(display, window, False, NoEventMask, &event);
    XSync(display, False);
}

void drop_file(unsigned long window, const Path& file,
               const std::function<void()>& let_window_run) {
    const auto connection = connect();
    Display* display = connection.get();
    const auto atom = [display](const char* name) {
        return static_cast<long>(XInternAtom(display, name, False));
    };
    const Window source =
        XCreateSimpleWindow(display, XDefaultRootWindow(display), 0, 0, 1, 1, 0, 0, 0);
    const auto send = [&](const char* type, std::array<long, 4> fields) {
        XEvent event{.xclient = {.type = ClientMessage,
                                 .window = window,
                                 .message_type = static_cast<Atom>(atom(type)),
                                 .format = 32}};
        event.xclient.data.l[0] = static_cast<long>(source);
        std::ranges::copy(fields, &event.xclient.data.l[1]);
        XSendEvent(display, window, False, NoEventMask, &event);
    };
    constexpr long kVersion = 5;
    XSetSelectionOwner(display, atom("XdndSelection"), source, CurrentTime);
    send("XdndEnter", {kVersion << 24, atom("text/uri-list")});
    send("XdndPosition", {0, 900 << 16 | 500, CurrentTime, atom("XdndActionCopy")});
    send("XdndDrop", {0, CurrentTime});

    for (int i = 0; i < kPatience; ++i, let_window_run()) {
        XEvent event{};
        if (XPending(display) > 0) XNextEvent(display, &event);
        if (event.type == ClientMessage &&
            std::cmp_equal(event.xclient.message_type, atom("XdndFinished")))
            return;
        if (event.type != SelectionRequest) continue;
        const XSelectionRequestEvent& request = event.xselectionrequest;
        const std::string uri = file_uri(file);
        XChangeProperty(display, request.requestor, request.property, request.target, 8,
                        PropModeReplace, reinterpret_cast<const unsigned char*>(uri.data()),
                        static_cast<int>(uri.size()));
        XEvent reply{.xselection = {.type = SelectionNotify,
                                    .requestor = request.requestor,
                                    .selection = request.selection,
                                    .target = request.target,
                                    .property = request.property,
                                    .time = request.time}};
        XSendEvent(display, request.requestor, False, NoEventMask, &reply);
    }
    throw std::runtime_error("the window did not take the drop");
}

}  // namespace convscope::test
