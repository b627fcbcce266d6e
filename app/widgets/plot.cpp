#include "app/widgets/plot.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"

namespace convscope::app {
namespace {

struct Span {
    float low = INFINITY;
    float high = -INFINITY;

    void hold(float value) {
        if (!std::isfinite(value)) return;
        low = std::min(low, value);
        high = std::max(high, value);
    }
    float share(float value) const { return (value - low) / (high - low); }
};

struct Axes {
    Rect rect;
    Span x;
    Span y;

    Point place(Point p) const {
        return {rect.left + x.share(p.x) * rect.width, rect.bottom() - y.share(p.y) * rect.height};
    }
};

Axes axes_for(const Plot& plot, const Rect& rect) {
    Axes axes{rect};
    axes.y.hold(0);
    axes.y.hold(plot.ceiling.value_or(0));
    for (const Series& series : plot.series) {
        for (const Point point : series.points) {
            axes.x.hold(point.x);
            axes.y.hold(point.y);
        }
    }
    if (axes.x.low > axes.x.high) axes.x.hold(0);
    axes.x.hold(axes.x.low + plot.least_span);
    if (axes.y.low == axes.y.high) axes.y.hold(1);
    return axes;
}

/// Multiples of 1, 2 or 5 times a power of ten; about `most` of them.
std::vector<float> ticks_of(const Span& span, float most) {
    const double rough = (1.0 * span.high - span.low) / std::max(most, 2.0F);
    if (!(rough > 0)) return {};
    const double power = std::pow(10, std::floor(std::log10(rough)));
    double step = 10 * power;
    if (rough <= 5 * power) step = 5 * power;
    if (rough <= 2 * power) step = 2 * power;
    std::vector<float> ticks;
    const double first = std::ceil(span.low / step);
    for (int i = 0; (first + i) * step <= span.high + step / 1000; ++i)
        ticks.push_back(static_cast<float>((first + i) * step));
    return ticks;
}

void draw_legend(Ui& ui, const std::string& id, Rect& area, const Plot& plot) {
    Rect row = area.cut_top(ui.px(14), ui.px(2));
    row.cut_left(ui.text(row, plot.heading, Font::Caption, ui.colours.muted), ui.px(14));
    for (std::size_t i = 0; i < plot.series.size(); ++i) {
        const Series& series = plot.series[i];
        if (series.name.empty()) continue;
        const float width = std::min(ui.text_width(series.name, Font::Small), ui.px(110));
        if (width + ui.px(13) > row.width) row = area.cut_top(ui.px(14), ui.px(2));
        const Rect dash = row.cut_left(ui.px(9), ui.px(4));
        ui.fill({dash.left, dash.top + ui.px(6), dash.width, ui.px(3)}, series.colour, 1);
        const Rect label = row.cut_left(width, ui.px(10));
        ui.text(label, series.name, Font::Small, ui.colours.muted);
        if (ui.area(fmt::format("{}.{}", id, i), label).hovered &&
            width < ui.text_width(series.name, Font::Small))
            ui.tooltip({}, series.name);
    }
    area.cut_top(ui.px(6));
}

void draw_axes(Ui& ui, const Axes& axes, const Plot& plot) {
    const Rect& rect = axes.rect;
    for (const float y : ticks_of(axes.y, rect.height / ui.px(26))) {
        const float level = std::round(axes.place({0, y}).y);
        ui.line({rect.left, level}, {rect.right(), level},
                y == 0 ? ui.colours.faint : ui.colours.line);
        ui.text({rect.left - ui.px(46), level - ui.px(7), ui.px(41), ui.px(14)},
                fmt::format("{:.4g}{}", y, plot.y_unit), Font::Small, ui.colours.muted,
                Align::Right);
    }
    Rect labels{rect.left, rect.bottom() + ui.px(3), rect.width, ui.px(14)};
    labels.cut_right(ui.text(labels, plot.x_name, Font::Small, ui.colours.muted, Align::Right),
                     ui.px(kGap));
    for (const float x : ticks_of(axes.x, rect.width / ui.px(44))) {
        const std::string number = fmt::format("{:g}", x);
        const float width = ui.text_width(number, Font::Small);
        const float left = axes.place({x, 0}).x - width / 2;
        if (left + width <= labels.right())
            ui.text({left, labels.top, width, labels.height}, number, Font::Small,
                    ui.colours.muted);
    }
}

void draw_series(Ui& ui, const Axes& axes, const Series& series) {
    std::vector<Point> places;
    for (const Point point : series.points) {
        if (std::isfinite(point.y)) places.push_back(axes.place(point));
    }
    ui.polyline(places, series.colour, 1.75F);
    if (places.size() == 1) ui.dot(places.front(), 2.5F, series.colour);
}

void draw_readout(Ui& ui, const Axes& axes, const Plot& plot, float x) {
    std::string title;
    std::string values;
    for (const Series& series : plot.series) {
        if (series.points.empty()) continue;
        const Point nearest =
            std::ranges::min(series.points, {}, [x](Point p) { return std::abs(p.x - x); });
        if (std::isfinite(nearest.y)) ui.dot(axes.place(nearest), 3.5F, series.colour);
        title = fmt::format("{} {:.5g}", plot.x_name, nearest.x);
        values += fmt::format("{}{} {}{}", values.empty() ? "" : " · ", series.name,
                              format_value(nearest.y), plot.y_unit);
    }
    if (plot.describe) {
        plot.describe(x);
    } else if (!title.empty()) {
        ui.tooltip(title, values);
    }
}

}  // namespace

std::optional<float> draw_plot(Ui& ui, const std::string& id, Rect area, const Plot& plot) {
    draw_legend(ui, id, area, plot);
    area.cut_left(ui.px(38));
    area.cut_bottom(ui.px(17));
    if (area.width < 1 || area.height < 1) return std::nullopt;
    const Axes axes = axes_for(plot, area);
    draw_axes(ui, axes, plot);
    if (plot.marker && *plot.marker >= axes.x.low && *plot.marker <= axes.x.high) {
        const float x = std::round(axes.place({*plot.marker, 0}).x);
        ui.line({x, area.top}, {x, area.bottom()}, ui.colours.text);
    }
    for (const Series& series : plot.series) draw_series(ui, axes, series);

    const Touch touch = ui.area(id, area);
    const bool is_held = ImGui::IsItemActive();
    const float share = std::clamp((ImGui::GetMousePos().x - area.left) / area.width, 0.0F, 1.0F);
    const float x = std::lerp(axes.x.low, axes.x.high, share);
    if (touch.hovered) draw_readout(ui, axes, plot, x);
    return is_held ? std::optional(x) : std::nullopt;
}

}  // namespace convscope::app
