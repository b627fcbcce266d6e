#include "app/shell/panels/timing_panel.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "app/shell/panels/timeline.hpp"
#include "engine/base/text.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope::app {
namespace {

constexpr float kHeaderHeight = 18;

constexpr float kRowHeight = 18;
constexpr float kNarrowestTable = 440;
constexpr int kMostRowsInSight = 7;

using Cells = std::array<std::string, 6>;

int tables_across(const Ui& ui, float width) {
    return width >= 2 * ui.px(kNarrowestTable) ? 2 : 1;
}

void draw_header(Frame& frame, Rect row, std::span<const KernelRow> rows, double bare) {
    Ui& ui = frame.ui;
    const bool show_table = frame.settings.show_kernel_table;
    const Rect button = row.cut_right(ui.px(78), ui.px(kGap));
    if (ui.button("kernels.table", button.inset(-1),
                  {show_table ? "Hide table" : "Show table", "Each kernel's time and rates (K)"})) {
        frame.commands.run("kernels.table");
    }
    if (frame.selection.timeline.length < 1 &&
        ui.button("timeline.fit", row.cut_right(ui.px(36), ui.px(kGap)).inset(-1),
                  {"Fit", "Show the whole pass"})) {
        frame.selection.timeline = {};
    }
    ui.heading(row.cut_left(ui.px(62)), "KERNELS");
    if (rows.empty()) return;
    const std::string total = format_duration(rows.back().start + rows.back().microseconds);
    ui.text(row,
            frame.scene.device() == DeviceKind::Cuda
                ? fmt::format("{} with a CUDA event after each; {} without", total,
                              format_duration(bare))
                : fmt::format("{} in all, by the clock", total),
            Font::Small, ui.colours.muted);
}

void draw_cells(Ui& ui, Rect line, const Cells& cells, bool is_heading) {
    line.cut_right(ui.px(4));
    const Font font = is_heading ? Font::Caption : Font::Small;
    const Colour weak = ui.colours.muted;
    const Colour strong = is_heading ? weak : ui.colours.text;
    constexpr std::array<float, 4> kNumberWidths{58, 48, 62, 50};
    for (int i = 3; i >= 0; --i) {
        ui.text(line.cut_right(ui.px(kNumberWidths[i])), cells[2 + i], font, i == 0 ? strong : weak,
                Align::Right);
    }
    line.cut_left(ui.px(18));
    ui.text(line.cut_left(std::round(line.width * 0.48F), ui.px(6)), cells[0], font, strong);
    ui.text(line, cells[1], font, weak);
}

void draw_table_row(Frame& frame, const Rect& line, const KernelRow& row, std::size_t index) {
    Ui& ui = frame.ui;
    const Step& step = *row.step;
    const Touch touch = ui.row(fmt::format("kernel.{}", index), line, is_chosen(frame, step));
    ui.fill({line.left + ui.px(5), line.centre().y - ui.px(3), ui.px(7), ui.px(7)},
            ui.colours.of_layer(frame.scene.graph(), step.output), 2);
    draw_cells(ui, line,
               {step_title(frame.scene, step), std::string(step.variant.name),
                format_duration(row.microseconds), fmt::format("{:.1f}%", 100 * row.share),
                format_rate(row.gigaflops), format_rate(row.gigabytes)},
               false);
    respond_as_kernel(frame, row, touch);
}

void draw_table(Frame& frame, Rect area, std::span<const KernelRow> rows) {
    Ui& ui = frame.ui;
    const int tables = tables_across(ui, area.width);
    const int lines = kernels::divide_up(static_cast<int>(rows.size()), tables);
    const float line_height = ui.px(kRowHeight);
    const Rect headings = area.cut_top(line_height);
    if (ui.area("kernels.headings", headings).hovered) {
        ui.tooltip({},
                   "The rates count the work that is really done: nothing for the zeros that a "
                   "kernel skips, nor for their weights.");
    }
    ui.scrolling("kernels", area, {area.width, line_height * lines}, [&](Rect rest) {
        const float gap = ui.px(20);
        const float width = std::floor((rest.width - gap * (tables - 1)) / tables);
        for (int table = 0; table < tables; ++table) {
            Rect column = rest.cut_left(width, gap);
            ImGui::PushClipRect(to_imgui(headings.origin()), to_imgui(headings.end()), false);
            draw_cells(ui, {column.left, headings.top, width, line_height},
                       {"Kernel", "Variant", "Time", "Share", "GFLOP/s", "GB/s"}, true);
            ImGui::PopClipRect();
            for (int i = table * lines; i < std::min<int>((table + 1) * lines, std::ssize(rows));
                 ++i) {
                const Rect line = column.cut_top(line_height);
                if (line.overlaps(area)) draw_table_row(frame, line, rows[i], i);
            }
        }
    });
}

}  // namespace

float timing_panel_height(const Frame& frame, float width) {
    const Ui& ui = frame.ui;
    const float closed =
        2 * ui.px(kPadding) + ui.px(kHeaderHeight) + ui.px(6) + ui.px(kTimelineHeight);
    if (!frame.settings.show_kernel_table) return closed;
    const int steps = frame.scene.snapshot->plan().forward_steps;
    const int lines = kernels::divide_up(steps, tables_across(ui, width - 2 * ui.px(kPadding)));
    return closed + ui.px(2) + ui.px(kRowHeight) * (1 + std::min(lines, kMostRowsInSight));
}

void draw_timings(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Samples samples = frame.document.pass_timer().samples();
    const std::vector<KernelRow> rows = kernel_rows(frame.scene.snapshot->plan(), samples);
    draw_header(frame, area.cut_top(ui.px(kHeaderHeight), ui.px(6)), rows,
                quantile(samples.totals, 0.5));
    draw_timeline(frame, area.cut_top(ui.px(kTimelineHeight), ui.px(2)), rows);
    if (area.height > ui.px(kRowHeight)) draw_table(frame, area, rows);
}

}  // namespace convscope::app
