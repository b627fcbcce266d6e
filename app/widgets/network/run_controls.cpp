#include "app/widgets/network/run_controls.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace convscope::app {

std::function<void()> playback_of(PacedRun& run, Playback action, Safeguard& safeguard,
                                  std::string_view work) {
    void (PacedRun::*act)() = action == Playback::Step ? &PacedRun::step : &PacedRun::reset;
    if (action == Playback::Toggle) act = run.is_running() ? &PacedRun::pause : &PacedRun::start;
    return [&run, &safeguard, act, action, work] {
        if (action != Playback::Reset && run.can_go_on()) return (run.*act)();
        safeguard.before("starting again", {work}, [&run, act] { (run.*act)(); });
    };
}

Animation animation_of(PacedRun& run) {
    return {40, 0.15, [&run](int frame) {
                if (frame > 0) return run.step_by(1 + frame / 3);
                run.has_begun() ? run.pause() : run.reset();
            }};
}

void draw_run_controls(Frame& frame, Rect& row, PacedRun& run, std::string_view step) {
    constexpr std::array<Segment, 3> kPaces{{{"slow", "Slow", "Slow enough to see each step"},
                                             {"medium", "Medium", "Some tens of steps a second"},
                                             {"fast", "Fast", "As fast as the device goes"}}};
    Ui& ui = frame.ui;
    const float gap = ui.px(4);
    if (ui.main_button("run.start", row.cut_left(ui.px(62), gap),
                       run.is_running() ? "Pause" : "Start"))
        frame.commands.run("run.toggle");
    if (ui.button("run.step", row.cut_left(ui.px(46), gap), {"Step", fmt::format("{} (J)", step)}))
        frame.commands.run("run.step");
    if (ui.button("run.reset", row.cut_left(ui.px(50), ui.px(10)),
                  {"Reset", "Back to random weights (Ctrl+R)"}))
        frame.commands.run("run.reset");
    ui.segments("pace", row.cut_left(ui.segments_width(kPaces), ui.px(10)), kPaces, run.pace);
}

void draw_run_error(Ui& ui, Rect& area, const PacedRun& run) {
    if (run.error().empty()) return;
    const float height = ui.paragraph(area, run.error(), Font::Body, ui.colours.error);
    ui.mark("run.trouble", area.cut_top(height, ui.px(kGap)));
}

float draw_notches(Ui& ui, Rect& row, const Choice& words, std::string_view label, float value,
                   std::span<const float> notches, float most) {
    return ui.slider(std::string(words.label),
                     row.cut_left(std::min(row.width, ui.px(140)), ui.px(10)), {label, words.tip},
                     value, {.high = most, .notches = notches});
}

}  // namespace convscope::app
