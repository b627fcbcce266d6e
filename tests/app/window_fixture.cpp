#include "tests/app/window_fixture.hpp"

#include <GLFW/glfw3.h>
#include <fmt/core.h>

#include "engine/base/text.hpp"
#include "tests/support/display.hpp"
#include "tests/support/process.hpp"

// From glfw3native.h, which would bring all of Xlib's macros with it.
extern "C" unsigned long glfwGetX11Window(GLFWwindow*);  // NOLINT(readability-identifier-naming)

namespace convscope::test {

void WindowFixture::SetUp() {
    OnDevice::SetUp();
    if (IsSkipped()) return;
    if (const std::string obstacle = use_test_display(); !obstacle.empty())
        GTEST_SKIP() << obstacle;
}

void WindowFixture::TearDown() {
    if (!plain_link_.empty()) std::filesystem::remove(plain_link_);
}

void WindowFixture::open(const std::string& model, const std::vector<Path>& inputs,
                         app::WindowOptions options) {
    options.size = options.size.value_or(app::WindowSize{1280, 720});
    options.scale = options.scale.value_or(1);
    application.reset();
    window.reset();
    const DeviceChoice device =
        GetParam() == DeviceKind::Cuda ? DeviceChoice::Cuda : DeviceChoice::Cpu;
    workspace =
        std::make_unique<app::Workspace>(RunOptions{model, device, inputs}, options.settings);
    window = std::make_unique<app::Window>(options);
    application = std::make_unique<app::Application>(*workspace, *window, options.allow_interop);
    application->show();
    move_to({600, 10});
}

void WindowFixture::run_until(const std::function<bool()>& is_done) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(200);
    while (!is_done()) {
        if (std::chrono::steady_clock::now() > deadline)
            throw std::runtime_error("the window never came to the awaited state");
        application->step(0.01);
    }
}

void WindowFixture::settle() {
    int quiet = 0;
    int streamed = 0;
    run_until([&] {
        quiet = application->step(0.01) || workspace->is_busy() ? 0 : quiet + 1;
        streamed += workspace->is_streaming() ? 1 : 0;
        return quiet == 2 || streamed == 4;
    });
    glFinish();
}

void WindowFixture::send(const std::vector<std::string>& arguments) {
    std::vector<std::string> command{"env", "LC_ALL=C.UTF-8", "xdotool"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Outcome outcome = run_process(command);
    if (outcome.status != 0) throw std::runtime_error(outcome.err);
    application->step(0);
}

void WindowFixture::xdotool(const std::vector<std::string>& arguments) {
    send(arguments);
    settle();
}

Point WindowFixture::origin() const {
    int x = 0;
    int y = 0;
    glfwGetWindowPos(window->handle(), &x, &y);
    return {static_cast<float>(x), static_cast<float>(y)};
}

void WindowFixture::move_to(Point point) {
    point = point + origin();
    xdotool({"mousemove", fmt::format("{:.0f}", point.x), fmt::format("{:.0f}", point.y)});
}

void WindowFixture::click(Point point) {
    move_to(point);
    xdotool({"click", "--delay", "0", "1"});
}

void WindowFixture::type_into(const std::string& slider, const std::string& text) {
    move_to(rect(slider).centre());
    xdotool({"keydown", "ctrl", "click", "--delay", "0", "1", "keyup", "ctrl"});
    type(text);
    key("Return");
}

void WindowFixture::choose(const std::string& command) {
    click("menu." + ascii_lowercase(workspace->commands.find(command).menu));
    click("command." + command);
}

void WindowFixture::drop(const Path& file) {
    drop_file(glfwGetX11Window(window->handle()), file, [this] { application->step(0.01); });
    settle();
}

void WindowFixture::drop_video_of_digits() {
    const Path clip = scratch / "digits.mkv";
    ASSERT_EQ(run_process({"ffmpeg", "-framerate", "4", "-i", sample("digits") / "%d.png", "-c:v",
                           "ffv1", clip})
                  .status,
              0);
    drop(clip);
}

void WindowFixture::click_close_button() {
    ask_to_close(glfwGetX11Window(window->handle()));
    settle();
}

void WindowFixture::drag(const std::string& id, const std::vector<Point>& shares) {
    const Rect area = rect(id);
    for (const Point& share : shares) {
        move_to(area.origin() + Point{share.x * area.width, share.y * area.height});
        if (&share == &shares.front()) xdotool({"mousedown", "1"});
    }
}

void WindowFixture::enter_path(const std::string& name) {
    // xdotool types by the keyboard's layout, which has no accents, so the path goes through a
    // link.
    if (plain_link_.empty()) {
        const std::string folder = scratch.path();
        plain_link_ =
            scratch.path().parent_path() / ("convscope" + folder.substr(folder.size() - 7));
        std::filesystem::create_directory_symlink(folder, plain_link_);
    }
    type(plain_link_ / name);
    key("Return");
}

Rect WindowFixture::rect(const std::string& id) const {
    if (!shows(id)) throw std::runtime_error("the window does not show " + id);
    return application->landmarks().at(id);
}

Image WindowFixture::screen(const Rect& part) const {
    const Point corner = part.origin() + origin();
    return grab_screen(static_cast<int>(corner.x), static_cast<int>(corner.y),
                       static_cast<int>(part.width), static_cast<int>(part.height));
}

Rgb8 WindowFixture::pixel(Point point) const {
    const Image one = screen({point.x, point.y, 1, 1});
    return {one.samples[0], one.samples[1], one.samples[2]};
}

void WindowFixture::click_layer(const std::string& name) {
    click(fmt::format("layer.{}", scene().graph().find(name).value()));
}

}  // namespace convscope::test
