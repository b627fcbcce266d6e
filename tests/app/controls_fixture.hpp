#pragma once

#include <optional>

#include <gtest/gtest.h>

#include "app/hosts/imgui_host.hpp"
#include "app/widgets/ui_memory.hpp"
#include "tests/support/display.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {

/// A real window that holds only what a test draws in it, with no model behind it.
class ControlsFixture : public testing::Test {
protected:
    void SetUp() override {
        if (const std::string obstacle = use_test_display(); !obstacle.empty())
            GTEST_SKIP() << obstacle;
        window_.emplace(app::WindowOptions{.size = app::WindowSize{1200, 640}, .scale = 1});
        host.emplace(*window_);
        window_->show();
        xdotool({"mousemove", "900", "600"});
    }

    /// All of the input arrives before the next frame, as it does when frames are slow.
    void xdotool(Words arguments) {
        arguments.insert(arguments.begin(), "xdotool");
        ASSERT_EQ(run_process(arguments).status, 0);
        settle();
    }

    void settle() {
        for (int quiet = 0; quiet < 4; ++quiet) {
            const app::WindowEvents events = window_->take_events(0.002);
            keys_.add(events.inputs);
            host->add_presses(events.inputs);
            if (host->has_queued_input()) keys_.pause();
            if (events.any || keys_.has_keys() || host->has_queued_input()) quiet = 0;
            frame(keys_.take(memory_.is_typing, [this](const std::string& key) {
                commands.push_back(key);
                return false;
            }));
        }
    }

    std::function<void(app::Ui&)> draw = [](app::Ui&) {};
    std::vector<std::string> commands;  ///< The keys that were not a field's.

private:
    void frame(const app::FrameKeys& keys) {
        const app::Colours& colours = app::Colours::of(Theme::Dark);
        host->use_scale(1);
        app::apply_style(colours, 1);
        host->begin_frame(keys, true, true);
        app::Ui ui({host->fonts(), colours, 1}, landmarks_, keys.names, memory_);
        ui.panel("all", {0, 0, 1200, 640}, [&](Rect) { draw(ui); });
        ui.finish();
        ImGui::Render();
    }

    std::optional<app::Window> window_;
    app::KeyQueue keys_;
    app::UiMemory memory_;
    app::Landmarks landmarks_;

protected:
    std::optional<app::ImGuiHost> host;  ///< Last, so that it ends before the window.
};

}  // namespace convscope::test
