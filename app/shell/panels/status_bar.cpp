#include "app/shell/panels/status_bar.hpp"

#include <cmath>

#include <fmt/core.h>

#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

void draw_tour_offer(Frame& frame, Rect& bar) {
    Ui& ui = frame.ui;
    const std::string_view invitation = "New to CNNs? Take the tour";
    Rect row =
        bar.cut_left(ui.text_width(invitation, Font::Caption) + ui.px(24 + 2 + 22), ui.px(20));
    row = {row.left - ui.px(kPadding), row.top + ui.px(3), row.width, row.height - ui.px(6)};
    if (ui.button("tour.dismiss", row.cut_right(row.height, ui.px(2)),
                  {"×", "No, thanks. The tours stay in the Learn menu."}))
        frame.settings.offers_tour = false;
    if (ui.main_button("tour.take", row, invitation)) frame.commands.run("tour.lenet5");
}

/// Says what the bars in the strip are.
void draw_time_legend(Ui& ui, Rect& bar) {
    bar.cut_right(ui.text(bar, "Time in each layer", Font::Small, ui.colours.muted, Align::Right),
                  ui.px(6));
    const Rect swatch = bar.cut_right(ui.px(20), ui.px(24));
    ui.fill({swatch.left, std::round(swatch.centre().y) - ui.px(1), swatch.width, ui.px(3)},
            ui.colours.muted, 1);
    ui.mark("status.legend", swatch);
}

}  // namespace

std::string device_status(const Scene& scene) {
    const CudaStatus* cuda = cuda_status_if_known();
    const std::string title = device_title(scene.device());
    return cuda && !cuda->is_usable() ? fmt::format("{}, as {}", title, cuda->obstacle) : title;
}

std::string upload_status(const Atlas& atlas) {
    return atlas.uses_interop() ? "CUDA-OpenGL interop" : "Host copy, as " + atlas.why_copied();
}

void draw_status_bar(Frame& frame, Rect area, const Atlas& atlas, double frame_seconds,
                     bool is_busy, bool shows_timings) {
    Ui& ui = frame.ui;
    const float gap = ui.px(24);
    // Frames are drawn only when something changes, so this is the rate while it does.
    if (frame_seconds > 0) {
        ui.text(area.cut_right(ui.px(92), ui.px(kGap)),
                fmt::format("{:.0f} frames/s", 1 / frame_seconds), Font::Small, ui.colours.muted,
                Align::Right);
    }
    const std::string forward =
        "Forward pass " +
        format_duration(quantile(frame.document.pass_timer().samples().totals, 0.5));
    area.cut_right(ui.text(area, forward, Font::Small, ui.colours.text, Align::Right), gap);
    if (shows_timings && frame.settings.tints_by_time) draw_time_legend(ui, area);
    if (frame.settings.offers_tour && !frame.scene.prompt) draw_tour_offer(frame, area);
    if (is_busy) {
        area.cut_right(ui.text(area, "Working…", Font::Caption, ui.colours.accent, Align::Right),
                       gap);
    }

    area.cut_left(ui.text(area, device_status(frame.scene), Font::Small, ui.colours.text), gap);
    ui.text_or_tip("status.upload", area, upload_status(atlas), Font::Small,
                   atlas.uses_interop() ? ui.colours.pool : ui.colours.muted);
}

}  // namespace convscope::app
