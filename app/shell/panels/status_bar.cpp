#include "app/shell/panels/status_bar.hpp"

#include <fmt/core.h>

#include "engine/base/text.hpp"

namespace convscope::app {

std::string device_status(const Scene& scene) {
    const CudaStatus* cuda = cuda_status_if_known();
    const std::string title = device_title(scene.device());
    return cuda && !cuda->is_usable() ? fmt::format("{}, as {}", title, cuda->obstacle) : title;
}

std::string upload_status(const Atlas& atlas) {
    return atlas.uses_interop() ? "CUDA-OpenGL interop" : "Host copy, as " + atlas.why_copied();
}

void draw_status_bar(Frame& frame, Rect area, const Atlas& atlas, double frame_seconds,
                     bool is_busy) {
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
    if (is_busy) {
        area.cut_right(ui.text(area, "Working…", Font::Caption, ui.colours.accent, Align::Right),
                       gap);
    }

    area.cut_left(ui.text(area, device_status(frame.scene), Font::Small, ui.colours.text), gap);
    ui.text(area, upload_status(atlas), Font::Small,
            atlas.uses_interop() ? ui.colours.pool : ui.colours.muted);
}

}  // namespace convscope::app
