#include "app/shell/panels/live_panel.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"

namespace convscope::app {
namespace {

void draw_pad_tools(Frame& frame, Rect area) {
    constexpr std::array<Segment, 2> kTools{
        {{"brush", "Brush", "Draw with the left button"},
         {"eraser", "Eraser", "The right button always erases"}}};
    Ui& ui = frame.ui;
    LiveFeed& live = frame.document.live();
    const Rect fed = area.cut_right(area.height, ui.px(kGap));
    frame.maps.thumbnail(ui, Graph::kInput, fed);
    if (ui.area("pad.fed", fed).hovered) ui.tooltip({}, "What the network is given");
    Rect row = area.cut_top(ui.px(kControlHeight), ui.px(4));
    row.width = ui.segments_width(kTools);
    ui.segments("pad", row, kTools, live.erases);
    row.top = area.top;
    const bool has_strokes = !live.drawing().strokes().empty();
    if (ui.button("pad.undo", row.cut_left(std::round(row.width / 2) - ui.px(2), ui.px(4)),
                  {"Undo", "Take back the last stroke, or Clear (Ctrl+Z)"},
                  frame.commands.can_run("undo")))
        frame.commands.run("undo");
    if (ui.button("pad.clear", row, {"Clear", "A fresh sheet"}, has_strokes)) live.clear();
}

void draw_video_tools(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    LiveFeed& live = frame.document.live();
    Rect row = area.cut_top(ui.px(kControlHeight), ui.px(4));
    if (ui.button("video.freeze", row.cut_left(ui.px(70), ui.px(kGap)),
                  {live.is_frozen() ? "Play" : "Freeze", "Stay on this frame, or go on (Space)"}))
        live.freeze(!live.is_frozen());
    if (!live.video()) {
        ui.text(row, "The camera is off", Font::Small, ui.colours.muted);
        return;
    }
    ui.text(row, format_count(live.video()->frames_dropped()) + " frames dropped", Font::Small,
            ui.colours.muted);
    if (ui.area("video.dropped", row).hovered)
        ui.tooltip({}, "The network takes the newest frame, so it never falls behind.");
}

}  // namespace

void LivePanel::draw_title(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    LiveFeed& live = frame.document.live();
    if (ui.button("live.close", row.cut_right(row.height, ui.px(kGap)),
                  {"×", "Back to the picture"}))
        live.stop();
    // Until a video's first frame has been through the network, the picture is the one before.
    ui.text(row, live.has_video() ? frame.scene.input_name() : "Your drawing", Font::Strong,
            ui.colours.text);
}

void LivePanel::draw_tools(Frame& frame, Rect area) {
    if (frame.document.live().has_video()) return draw_video_tools(frame, area);
    draw_pad_tools(frame, area);
}

void LivePanel::draw_pad(Frame& frame, const Rect& area) {
    Ui& ui = frame.ui;
    LiveFeed& live = frame.document.live();
    const Rect paper = fit_map(area, {1, 1, 1});
    const float zoom = paper.width / Drawing::kSide;
    const Touch touch = ui.area("pad", paper, true);
    const Point cursor = from_imgui(ImGui::GetMousePos());
    const bool erases = live.erases || ImGui::IsMouseDown(ImGuiMouseButton_Right);
    if (ImGui::IsItemActivated()) live.draw().begin_stroke(erases);
    if (ImGui::IsItemActive() && !live.drawing().strokes().empty()) {
        const Point at = (cursor - paper.origin()) * (1 / zoom);
        live.extend_stroke(static_cast<int>(at.x), static_cast<int>(at.y));
    }
    Painter::picture(paper, paper_.get(lifetime_, {live.revision(), 0, 0}, Sampling::Smooth,
                                       [&] { return live.drawing().picture(); }));
    ui.outline(paper, ui.colours.line, 1);
    if (live.drawing().strokes().empty())
        ui.text(paper, "Draw here", Font::Body, IM_COL32(130, 138, 152, 255), Align::Centre);
    if (touch.hovered) {
        const Clip clip(paper);
        const float radius = zoom * (erases ? Drawing::kEraserRadius : Drawing::kBrushRadius);
        ui.fill(Rect{cursor.x, cursor.y, 0, 0}.inset(-radius), IM_COL32(40, 140, 220, 90), radius);
    }
}

}  // namespace convscope::app
