#pragma once

#include <memory>
#include <thread>

#include "tests/app/view_state.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {

/// The window's state with no window, for what needs neither clicks nor pixels.
class WorkspaceFixture : public ViewState {
protected:
    void open(const std::string& model, const std::vector<Path>& inputs = {},
              const app::ViewFlags& flags = {}) {
        const DeviceChoice device =
            GetParam() == DeviceKind::Cuda ? DeviceChoice::Cuda : DeviceChoice::Cpu;
        workspace = std::make_unique<app::Workspace>(RunOptions{model, device, inputs},
                                                     app::ViewSettings{}, flags);
        settle();
    }

    void run_until(const std::function<bool()>& is_done) {
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(200);
        do {
            if (std::chrono::steady_clock::now() > deadline)
                throw std::runtime_error("the workspace never came to the awaited state");
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            workspace->poll();
            workspace->update_background_work();
        } while (!is_done());
    }
    void settle() {
        run_until([this] { return !workspace->is_busy(); });
    }

    void press(std::string_view key) {
        workspace->press(key);
        settle();
    }
    void drop(const Path& file) {
        workspace->open({&file, 1});
        settle();
    }
    void draw_a_stroke() {
        workspace->document.live().draw().begin_stroke(false);
        workspace->document.live().extend_stroke(140, 40);
        workspace->document.live().extend_stroke(140, 240);
        settle();
    }

    const app::Scene& scene() const { return workspace->scene(); }
    std::string layer() const { return scene().name(workspace->selection.layer()); }
    std::string notice() const { return workspace->document.notice().value_or(app::Notice{}).text; }
    Floats output() const { return scene().snapshot->read(scene().model().output()).values; }

    Scratch scratch;
};

}  // namespace convscope::test
