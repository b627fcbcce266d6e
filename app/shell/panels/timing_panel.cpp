#include "app/shell/panels/timing_panel.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "app/shell/panels/timeline.hpp"
#include "app/widgets/table.hpp"
#include "engine/base/text.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope::app {
namespace {

constexpr float kHeaderHeight = 18;

constexpr float kRowHeight = 18;
constexpr float kNarrowestTable = 440;
constexpr int kMostRowsInSight = 7;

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
    ui.heading(row.cut_left(ui.px(62)), "TIMINGS");
    if (rows.empty()) return;
    const std::string total = format_duration(rows.back().start + rows.back().microseconds);
    ui.text(row,
            frame.scene.device() == DeviceKind::Cuda
                ? fmt::format("{} with a CUDA event after each; {} without", total,
                              format_duration(bare))
                : fmt::format("{} in all, by the clock", total),
            Font::Small, ui.colours.muted);
}

/// In one unit, and with none written, so that a spreadsheet can add them up.
TableText kernel_numbers(const Scene& scene, std::span<const KernelRow> rows) {
    return {{"Kernel", "Variant", "Time (µs)", "Share (%)", "GFLOP/s", "GB/s"},
            static_cast<int>(rows.size()),
            [&scene, rows](int i) {
                const KernelRow& row = rows[i];
                std::vector<std::string> cells{step_title(scene, *row.step),
                                               std::string(row.step->variant.name)};
                for (const double number :
                     {row.microseconds, 100 * row.share, row.gigaflops, row.gigabytes})
                    cells.push_back(fmt::format("{:.2f}", number));
                return cells;
            }};
}

void draw_kernel_table(Frame& frame, const Rect& area, std::span<const KernelRow> rows) {
    Ui& ui = frame.ui;
    if (ui.area("kernels.headings", Rect(area).cut_top(ui.px(kRowHeight))).hovered) {
        ui.tooltip({},
                   "The rates count the work that is really done: nothing for the zeros that a "
                   "kernel skips, nor for their weights.");
    }
    const auto draw_swatch = [&](int i, const Rect& cell) {
        ui.fill({cell.left + ui.px(5), cell.centre().y - ui.px(3), ui.px(7), ui.px(7)},
                ui.colours.of_layer(frame.scene.graph(), rows[i].step->output), 2);
    };
    const auto cells = [&](int i) -> std::vector<std::string> {
        const KernelRow& row = rows[i];
        return {"",
                step_title(frame.scene, *row.step),
                std::string(row.step->variant.name),
                format_duration(row.microseconds),
                fmt::format("{:.1f}%", 100 * row.share),
                format_rate(row.gigaflops),
                format_rate(row.gigabytes)};
    };
    draw_table(
        ui, "kernel", area,
        {.columns = {{.points = 18, .draw = draw_swatch},
                     {"Kernel"},
                     {"Variant", 0, Align::Left, true},
                     {"Time", 58, Align::Right},
                     {"Share", 48, Align::Right, true},
                     {"GFLOP/s", 62, Align::Right, true},
                     {"GB/s", 50, Align::Right, true}},
         .rows = static_cast<int>(rows.size()),
         .cells = cells,
         .row_points = kRowHeight,
         .blocks = tables_across(ui, area.width),
         .is_selected = [&](int i) { return is_chosen(frame, *rows[i].step); },
         .on_touch = [&](int i, const Touch& touch) { respond_as_kernel(frame, rows[i], touch); },
         .copied = kernel_numbers(frame.scene, rows)});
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
    if (area.height > ui.px(kRowHeight)) draw_kernel_table(frame, area, rows);
}

}  // namespace convscope::app
