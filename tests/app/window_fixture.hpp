#pragma once

#include <memory>

#include "app/hosts/window.hpp"
#include "app/shell/application.hpp"
#include "tests/app/view_state.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {

/// The real window on a real X server. Clicks and keys come from xdotool, and pixels from the
/// screen.
class WindowFixture : public ViewState {
protected:
    void SetUp() override;
    void TearDown() override;

    /// At 1280x720 and scale 1, unless the options say otherwise.
    void open(const std::string& model, const std::vector<Path>& inputs = {},
              app::WindowOptions options = {});

    /// Runs the window until it has nothing left to do, or for a few frames if it never will.
    void settle();
    void run_until(const std::function<bool()>& is_done);

    /// With one frame, and no wait for what follows.
    void send(const std::vector<std::string>& arguments);
    void xdotool(const std::vector<std::string>& arguments);
    void key(const std::string& name) { xdotool({"key", name}); }
    void type(const std::string& text) { xdotool({"type", "--delay", "0", "--", text}); }
    void type_into(const std::string& slider, const std::string& text);
    void move_to(Point point);
    void click(Point point);
    void click(const std::string& id) { click(rect(id).centre()); }
    /// From its menu, by its id.
    void choose(const std::string& command);
    void drop(const Path& file);
    /// The sample digits in order, four a second. It needs FFmpeg.
    void drop_video_of_digits();
    void click_close_button();
    /// Through points given as shares of the control's size. The button stays down.
    void drag(const std::string& id, const std::vector<Point>& shares);
    void release() { xdotool({"mouseup", "1"}); }
    /// Answers the file dialog with a name in the scratch folder.
    void enter_path(const std::string& name);

    bool shows(const std::string& id) const { return application->landmarks().contains(id); }
    Rect rect(const std::string& id) const;
    Image screen(const Rect& part) const;
    Point origin() const;
    Rgb8 pixel(Point point) const;

    const app::Scene& scene() const { return workspace->scene(); }
    std::string layer() const { return scene().name(workspace->selection.layer()); }
    std::string notice() const { return workspace->document.notice().value_or(app::Notice{}).text; }
    void click_layer(const std::string& name);

    Scratch scratch;
    std::unique_ptr<app::Window> window;
    std::unique_ptr<app::Application> application;

private:
    Path plain_link_;
};

}  // namespace convscope::test
