#include "app/shell/panels/timeline.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace convscope::app {
namespace {

constexpr float kZoomPerNotch = 1.4F;
constexpr float kNarrowestBar = 3;

void steer(Frame& frame, const Rect& area) {
    TimeSpan& span = frame.selection.timeline;
    const ImGuiIO& io = ImGui::GetIO();
    const bool is_under_cursor =
        ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem) &&
        area.contains(from_imgui(io.MousePos));
    if (is_under_cursor && io.MouseWheel != 0) {
        span.zoom(std::pow(kZoomPerNotch, io.MouseWheel), (io.MousePos.x - area.left) / area.width);
    }
    if (frame.dialogs.open == Dialog::None && ImGui::IsMouseDragging(ImGuiMouseButton_Left) &&
        area.contains(from_imgui(io.MouseClickedPos[ImGuiMouseButton_Left]))) {
        span.pan(-io.MouseDelta.x / area.width);
    }
}

void draw_ruler(Ui& ui, const Rect& area, double first, double length) {
    // 1, 2 or 5 times a power of ten, and about 90 points apart.
    const double rough = length * ui.px(90) / area.width;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    double step = power;
    for (const int times : {2, 5, 10}) {
        if (step < rough) step = times * power;
    }
    const bool in_milliseconds = step >= 100 && first + length >= 1000;
    for (auto tick = static_cast<int>(std::ceil(first / step)); tick * step < first + length;
         ++tick) {
        const float x =
            std::round(area.left + static_cast<float>((tick * step - first) / length) * area.width);
        ui.line({x, area.top}, {x, area.top + ui.px(5)}, ui.colours.faint);
        const std::string label = fmt::format("{:g} {}", tick * step / (in_milliseconds ? 1000 : 1),
                                              in_milliseconds ? "ms" : "µs");
        if (x + ui.px(3) + ui.text_width(label, Font::Tiny) > area.right()) break;
        ui.text({x + ui.px(3), area.top, ui.px(80), area.height}, label, Font::Tiny,
                ui.colours.muted);
    }
}

void draw_bar(Frame& frame, const KernelRow& row, std::size_t index, const Rect& bar) {
    Ui& ui = frame.ui;
    Touch touch = ui.area(fmt::format("timeline.{}", index), bar);
    const bool is_lit = touch.hovered || is_chosen(frame, *row.step);
    ui.fill(
        bar,
        with_opacity(ui.colours.of_layer(frame.scene.graph(), row.step->output), is_lit ? 1 : 0.4F),
        3);
    const std::string whole = step_title(frame.scene, *row.step);
    for (const std::string& name : {whole, whole.substr(0, whole.find('+'))}) {
        if (ui.text_width(name, Font::Caption) + ui.px(4) >= bar.width) continue;
        ui.text(bar, name, Font::Caption, is_lit ? ui.colours.on_accent : ui.colours.text,
                Align::Centre);
        break;
    }
    // The end of a drag is no click.
    touch.clicked =
        touch.clicked && ImGui::GetIO().MouseDragMaxDistanceSqr[ImGuiMouseButton_Left] < 36;
    respond_as_kernel(frame, row, touch);
}

}  // namespace

void draw_timeline(Frame& frame, Rect area, std::span<const KernelRow> rows) {
    if (rows.empty()) return;
    Ui& ui = frame.ui;
    ui.mark("timeline", area);
    steer(frame, area);
    const double total = rows.back().start + rows.back().microseconds;
    const double first = frame.selection.timeline.first * total;
    const double length = frame.selection.timeline.length * total;
    draw_ruler(ui, area.cut_bottom(ui.px(12), ui.px(2)), first, length);

    const auto x_of = [&](double time) {
        return std::round(area.left + area.width * static_cast<float>(std::clamp(
                                                       (time - first) / length, 0.0, 1.0)));
    };
    // Kernels too short to see join their neighbours, and the longest of them stands for all.
    float left = area.left;
    std::size_t leader = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const float right = x_of(rows[i].start + rows[i].microseconds);
        if (right == area.left) leader = i + 1;
        if (leader > i) continue;
        const bool leads = !is_chosen(frame, *rows[leader].step) &&
                           rows[i].microseconds > rows[leader].microseconds;
        if (leads || is_chosen(frame, *rows[i].step)) leader = i;
        if (right - left < ui.px(kNarrowestBar) && right < std::round(area.right())) continue;
        draw_bar(frame, rows[leader], leader,
                 {left, area.top, std::max(right - left - 1, 1.0F), area.height});
        if (right >= std::round(area.right())) break;
        left = right;
        leader = i + 1;
    }
}

}  // namespace convscope::app
