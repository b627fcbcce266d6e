#include "app/views/profiler/roofline.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace convscope::app {
namespace {

/// Both axes are logarithmic, and run between powers of ten.
struct Plot {
    static constexpr int kLeft = -1;
    static constexpr int kRight = 3;

    Rect area;
    int bottom;
    int top;

    Point at(double intensity, double gigaflops) const {
        const auto share = [](double value, int low, int high) {
            return static_cast<float>(
                std::clamp((std::log10(value) - low) / (high - low), 0.0, 1.0));
        };
        return {area.left + area.width * share(intensity, kLeft, kRight),
                area.bottom() - area.height * share(gigaflops, bottom, top)};
    }
};

std::string power_of_ten(int exponent) {
    if (exponent >= 6) return fmt::format("{:g}M", std::pow(10, exponent - 6));
    return exponent >= 3 ? fmt::format("{:g}k", std::pow(10, exponent - 3))
                         : fmt::format("{:g}", std::pow(10, exponent));
}

void draw_grid(Ui& ui, const Plot& plot) {
    const Rect& area = plot.area;
    for (int exponent = Plot::kLeft; exponent <= Plot::kRight; ++exponent) {
        const float x = std::round(plot.at(std::pow(10, exponent), 1).x);
        ui.line({x, area.top}, {x, area.bottom()}, ui.colours.line);
        ui.text({x - ui.px(20), area.bottom(), ui.px(40), ui.px(16)}, power_of_ten(exponent),
                Font::Tiny, ui.colours.muted, Align::Centre);
    }
    for (int exponent = plot.bottom; exponent <= plot.top; ++exponent) {
        const float y = std::round(plot.at(1, std::pow(10, exponent)).y);
        ui.line({area.left, y}, {area.right(), y}, ui.colours.line);
        ui.text({area.left - ui.px(36), y - ui.px(8), ui.px(32), ui.px(16)}, power_of_ten(exponent),
                Font::Tiny, ui.colours.muted, Align::Right);
    }
}

void draw_roofs(Ui& ui, const Plot& plot, const kernels::Ceilings& ceilings) {
    const double highest = std::max(ceilings.gigaflops, ceilings.tensor_gigaflops);
    const double least = std::pow(10, Plot::kLeft);
    const Point foot = plot.at(least, least * ceilings.gigabytes);
    ui.line(foot, plot.at(highest / ceilings.gigabytes, highest), ui.colours.text, 1.5F);

    for (const auto& [name, rate] : {std::pair("fp32", ceilings.gigaflops),
                                     {"fp16 tensor cores", ceilings.tensor_gigaflops}}) {
        if (rate == 0) continue;
        const Point ridge = plot.at(rate / ceilings.gigabytes, rate);
        ui.line(ridge, {plot.area.right(), ridge.y}, ui.colours.text, 1.5F);
        // Kernels crowd under the roofs, so the label goes outside the slope.
        ui.text(
            {plot.area.left, ridge.y - ui.px(14), ridge.x - plot.area.left - ui.px(4), ui.px(16)},
            fmt::format("{} {}", name, format_rate(rate)), Font::Tiny, ui.colours.text,
            Align::Right);
    }
}

}  // namespace

void draw_roofline(Frame& frame, Rect area, std::span<const KernelRow> rows,
                   const kernels::Ceilings& ceilings) {
    Ui& ui = frame.ui;
    const Rect heading = area.cut_top(ui.px(14), ui.px(12));
    // Kernels lie on both sides of the slope, so its label stands here.
    Rect title = heading;
    title.cut_left(ui.text(title, "ROOFLINE, IN GFLOP/S", Font::Caption, ui.colours.muted),
                   ui.px(6));
    ui.text(title, fmt::format("slope {} GB/s", format_rate(ceilings.gigabytes)), Font::Tiny,
            ui.colours.text, Align::Right);
    if (ui.area("roofline", heading).hovered) {
        ui.tooltip("Measured on this device just now",
                   "Under the slope, memory sets the limit; under a flat roof, arithmetic does. A "
                   "kernel can lie above the slope if it finds its data in a cache.");
    }
    ui.text(area.cut_bottom(ui.px(14), ui.px(16)), "operations for each byte", Font::Small,
            ui.colours.muted, Align::Centre);
    area.cut_left(ui.px(34));
    area.cut_right(ui.px(8));
    const int top = static_cast<int>(
        std::ceil(std::log10(2.5 * std::max(ceilings.gigaflops, ceilings.tensor_gigaflops))));
    const Plot plot{area, top - (ceilings.tensor_gigaflops > 0 ? 6 : 4), top};
    draw_grid(ui, plot);
    draw_roofs(ui, plot, ceilings);

    // The chosen kernel goes on top.
    for (const bool is_lit : {false, true}) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const KernelRow& row = rows[i];
            if (is_chosen(frame, *row.step) != is_lit || row.gigaflops == 0) continue;
            const Point centre = plot.at(row.gigaflops / row.gigabytes, row.gigaflops);
            const float radius = ui.px(is_lit ? 5 : 4);
            const Rect dot{centre.x - radius, centre.y - radius, 2 * radius, 2 * radius};
            ui.fill(dot,
                    with_opacity(ui.colours.of_layer(frame.scene.graph(), row.step->output),
                                 is_lit ? 1 : 0.7F),
                    5);
            if (is_lit) ui.outline(dot.inset(-ui.px(2)), ui.colours.accent, 2, 8);
            respond_as_kernel(frame, row, ui.area(fmt::format("roofline.{}", i), dot));
        }
    }
}

}  // namespace convscope::app
