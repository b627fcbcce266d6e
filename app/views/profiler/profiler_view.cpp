#include "app/views/profiler/profiler_view.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/views/profiler/roofline.hpp"
#include "app/widgets/table.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

constexpr float kVariantHeight = 50;
constexpr float kSecondLine = 15;

void draw_figures(Frame& frame, Rect area, const KernelRow& row, std::size_t samples) {
    Ui& ui = frame.ui;
    const std::string spread = samples > 1 ? fmt::format("{} to {}", format_duration(row.fastest),
                                                         format_duration(row.slowest))
                                           : "one run";
    const std::array<std::pair<std::string, std::string>, 4> figures{{
        {format_duration(row.microseconds), "median; " + spread},
        {fmt::format("{:.1f}%", 100 * row.share), "of the pass"},
        {format_rate(row.gigaflops), "GFLOP/s"},
        {format_rate(row.gigabytes), "GB/s"},
    }};
    if (ui.area("kernel.figures", area).hovered) {
        ui.tooltip(
            {}, fmt::format("From {} runs; the range leaves out the fastest and the slowest tenth.",
                            samples));
    }
    for (const auto& [figure, caption] : figures) {
        Rect cell = area.cut_left(
            std::max(ui.text_width(figure, Font::Title), ui.text_width(caption, Font::Small)),
            ui.px(28));
        ui.text(cell.cut_top(ui.px(22)), figure, Font::Title, ui.colours.text);
        ui.text(cell, caption, Font::Small, ui.colours.muted);
    }
}

TableText variant_numbers(const std::vector<VariantTiming>& timings) {
    return {{"Variant", "Time (µs)", "Speed-up", "Against the reference"},
            static_cast<int>(timings.size()),
            [&timings](int i) -> std::vector<std::string> {
                const VariantTiming& timing = timings[i];
                return {std::string(timing.name), fmt::format("{:.2f}", timing.microseconds),
                        fmt::format("{:.2f}", timings[0].microseconds / timing.microseconds),
                        timing.check.passed() ? "matches" : "differs"};
            }};
}

void draw_variant(Frame& frame, const Rect& place, const std::vector<VariantTiming>& timings,
                  int index, bool is_shipped) {
    Ui& ui = frame.ui;

    const VariantTiming& timing = timings[index];
    const Touch touch = ui.row(fmt::format("variant.{}", index), place, is_shipped);
    Rect rest = place.inset(ui.px(5));
    Rect title = rest.cut_top(ui.px(16), ui.px(2));
    const bool passed = timing.check.passed();
    ui.text(title.cut_right(ui.px(68)), format_duration(timing.microseconds), Font::Strong,
            ui.colours.text, Align::Right);
    if (index > 0) {
        ui.text(title.cut_right(ui.px(46)),
                fmt::format("{:.3g}×", timings[0].microseconds / timing.microseconds), Font::Small,
                ui.colours.muted, Align::Right);
    }
    title.cut_left(
        ui.text(title, timing.name, Font::Strong, is_shipped ? ui.colours.accent : ui.colours.text),
        ui.px(kGap));
    ui.text(title, passed ? "matches" : "differs", Font::Small,
            passed ? ui.colours.pool : ui.colours.error);
    Rect bar = rest.cut_top(ui.px(4), ui.px(2));
    bar.width *= static_cast<float>(
        timing.microseconds /
        std::ranges::max(timings, {}, &VariantTiming::microseconds).microseconds);
    bar.width = std::max(bar.width, ui.px(2));
    ui.fill(bar, with_opacity(ui.colours.accent, is_shipped ? 1 : 0.45F), 2);
    ui.sentence(fmt::format("variant.{}.summary", index), rest, timing.summary, ui.colours.muted);
    if (!touch.hovered) return;
    offer_row(ui, variant_numbers(timings), index);
    const std::string verdict =
        passed
            ? fmt::format("Its largest error against the reference is {:.1e}, and the limit {:.1e}",
                          timing.check.error.value_or(0), timing.check.limit)
            : "Against the reference, " + timing.check.failure;
    ui.tooltip(timing.name, fmt::format("{} {}. {}.", timing.summary,
                                        launch_words(frame.scene, timing.launch_shape), verdict));
}

void draw_variants(Frame& frame, Rect area, VariantProfile& profile, const Step& step) {
    Ui& ui = frame.ui;
    Rect heading = area.cut_top(ui.px(14), ui.px(kGap));
    if (ui.button("variants.again", heading.cut_right(ui.px(72)).inset(-ui.px(3)), {"Run again"},
                  !profile.is_running())) {
        profile.restart();
    }
    ui.heading(heading, "VARIANTS, NAIVE TO TUNED");
    if (!profile.error().empty())
        ui.paragraph(area.cut_bottom(ui.px(32)), profile.error(), Font::Small, ui.colours.error);
    const auto count = static_cast<int>(profile.timings().size());
    const bool wraps = std::ranges::any_of(profile.timings(), [&](const VariantTiming& each) {
        return ui.text_width(each.summary, Font::Small) > area.width - ui.px(24);
    });
    const float height = ui.px(kVariantHeight + (wraps ? kSecondLine : 0));
    ui.scrolling("variants", area, {area.width, height * count}, [&](Rect rest) {
        for (int i = 0; i < count; ++i)
            draw_variant(frame, rest.cut_top(height), profile.timings(), i,
                         profile.timings()[i].name == step.variant.name);
    });
}

}  // namespace

void ProfilerView::update(bool is_shown) {
    const Plan& plan = context_.document.scene()->snapshot->plan();
    profile_.update(is_shown ? step_making(plan, context_.selection.layer()) : std::nullopt);
}

void ProfilerView::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Plan& plan = frame.scene.snapshot->plan();
    const std::optional<int> step = step_making(plan, frame.selection.layer());
    if (!step) {
        ui.text(area, "No kernel makes this tensor. Choose a later layer.", Font::Body,
                ui.colours.muted, Align::Centre);
        return;
    }
    const Samples samples = frame.document.pass_timer().samples();
    const std::vector<KernelRow> rows = kernel_rows(plan, samples);
    const KernelRow& row = rows[*step];
    ui.text(area.cut_top(ui.px(18), ui.px(kGap)),
            fmt::format(
                "{} · {} · {}", step_title(frame.scene, *row.step), row.step->variant.name,
                launch_words(frame.scene, frame.scene.snapshot->execution().launch_shape(*step))),
            Font::Small, ui.colours.muted);
    draw_figures(frame, area.cut_top(ui.px(38), ui.px(14)), row, samples.totals.size());
    const Rect right = area.cut_right(std::round(area.width * 0.44F), ui.px(20));
    draw_variants(frame, area, profile_, *row.step);
    if (profile_.ceilings()) draw_roofline(frame, right, rows, *profile_.ceilings());
}

template <>
ViewType describe_view<struct ProfilerTag>() {
    return {.id = "kernel",
            .heading = Heading::Network,
            .title = "Profiler",
            .menu_label = "Profiler: kernel variants and roofline",
            .key = "7",
            .tip = "Its kernel's time, its variants from naive to tuned, and the roofline",
            .make = make_view<ProfilerView>};
}

}  // namespace convscope::app
