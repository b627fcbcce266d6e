#include "app/views/arithmetic/term_views.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/number_grid.hpp"
#include "app/widgets/plot.hpp"
#include "kernels/common/elementwise.hpp"

namespace convscope::app {
namespace {

constexpr std::array kColumns{&Term::value, &Term::weight, &Term::result};

std::vector<double> column_of(const Part& part, double Term::* column) {
    std::vector<double> values(part.terms.size());
    std::ranges::transform(part.terms, values.begin(), column);
    return values;
}

void respond_as_term(Frame& frame, const Term& term, const Touch& touch, bool is_product) {
    const std::string title =
        is_product ? fmt::format("{:.6g} × {:.6g} = {:.6g}", term.value, term.weight, term.result)
                   : fmt::format("{:.6g}", term.value);
    frame.ui.tooltip(title, term.source ? unit_title(frame.scene, *term.source) +
                                              ". Click to see how it came about."
                                        : "Padding, or a constant.");
    if (touch.clicked && term.source) frame.selection.go_to(*term.source);
}

Cells draw_terms(Frame& frame, const Rect& area, const ValueBreakdown& breakdown, int part,
                 int column) {
    Ui& ui = frame.ui;
    const std::vector<double> values = column_of(breakdown.parts[part], kColumns[column]);
    const MapLayout shape{1, static_cast<int>(values.size()) / breakdown.width, breakdown.width};
    const Cells cells{fit_map(area, shape), shape};
    draw_numbers(ui, cells, values, scale_for(values, frame.settings.theme));
    for (int i = 0; column == 0 && i < std::ssize(values); ++i) {
        if (breakdown.parts[part].terms[i].source) continue;
        ui.fill(cells.cell(i), ui.colours.panel);
        if (cells.size().x > ui.text_width("pad", Font::Tiny))
            ui.text(cells.cell(i), "pad", Font::Tiny, ui.colours.faint, Align::Centre);
    }
    ui.outline(cells.rect, ui.colours.line, 1);
    return cells;
}

/// Signed values grow from the middle.
void draw_bar(Ui& ui, Rect room, double value, const ColourScale& scale, bool is_signed) {
    if (!std::isfinite(value) || room.width < ui.px(20)) return;
    if (is_signed) room.cut_left(std::round(room.width / 2));
    const float length =
        std::max(static_cast<float>(std::abs(value)) / scale.high * room.width, ui.px(1));
    ui.fill(
        {value < 0 ? room.left - length : room.left, room.centre().y - ui.px(4), length, ui.px(8)},
        value < 0 ? ui.colours.conv : ui.colours.dense);
}

}  // namespace

void draw_products(Frame& frame, Rect area, const ValueBreakdown& breakdown, int part) {
    Ui& ui = frame.ui;
    const Part& shown = breakdown.parts[part];
    const std::array<std::string, 3> headings{
        "PATCH", frame.selection.layout().is_vector() ? "WEIGHTS" : "KERNEL",
        fmt::format("PRODUCTS: SUM {:.6g}", shown.sum)};
    const float sign = ui.px(26);
    const float width = std::floor((area.width - 2 * sign) / 3);
    const float side = std::min(width, area.height - ui.px(18));
    std::vector<Cells> grids;
    std::optional<int> hovered;
    for (int column = 0; column < 3; ++column) {
        ui.heading({area.left, area.top, width, ui.px(14)}, headings[column]);
        Rect rest = area.cut_left(side);
        rest.cut_top(ui.px(18));
        rest.height = side;
        const Cells& cells = grids.emplace_back(draw_terms(frame, rest, breakdown, part, column));
        const Rect between = area.cut_left(sign + std::min(width - side, ui.px(40)));
        if (column < 2)
            ui.text({between.left, rest.top, between.width, side}, column == 0 ? "×" : "=",
                    Font::Title, ui.colours.muted, Align::Centre);
        const Touch touch = ui.area(fmt::format("terms.{}", column), cells.rect);
        if (!touch.hovered) continue;
        hovered = cells.under_cursor();
        respond_as_term(frame, shown.terms[*hovered], touch, true);
    }
    for (const Cells& cells : grids) {
        if (hovered) ui.outline(cells.cell(*hovered), ui.colours.text, 1);
    }
}

int draw_channel_sums(Frame& frame, Rect area, const ValueBreakdown& breakdown, int part) {
    Ui& ui = frame.ui;
    const auto count = static_cast<int>(breakdown.parts.size());
    if (count == 1) {
        ui.paragraph(area,
                     "This filter reads one channel, so these products are all that there is to "
                     "add. The same filter slides over the whole map.",
                     Font::Small, ui.colours.muted);
        return part;
    }
    Rect heading = area.cut_top(ui.px(18), ui.px(4));
    part = (part + count + ui.stepper("part", heading, "input channel", true)) % count;
    ui.heading(heading, "THE SUM FROM EACH INPUT CHANNEL");

    std::vector<double> sums(count);
    std::ranges::transform(breakdown.parts, sums.begin(), &Part::sum);
    const float peak = scale_for(sums, Theme::Dark).high;
    area.height = std::min(area.height, ui.px(170));
    const Cells bars{area, {1, 1, count}};
    const bool has_numbers = bars.size().x >= ui.px(40);
    const float reach = (area.height - (has_numbers ? ui.px(16) : 0)) / 2;
    const float level = std::round(area.top + reach);
    ui.fill(bars.cell(part).inset(-ui.px(1)), with_opacity(ui.colours.accent, 0.22F), 2);
    ui.line({area.left, level}, {area.right(), level}, ui.colours.faint);
    for (int i = 0; i < count; ++i) {
        Rect cell = bars.cell(i);
        if (has_numbers)
            ui.text(cell.cut_bottom(ui.px(16)), format_value(sums[i]), Font::Small, ui.colours.text,
                    Align::Centre);
        if (!std::isfinite(sums[i])) continue;
        const float length = static_cast<float>(std::abs(sums[i])) / peak * (reach - ui.px(2));
        const float width = std::clamp(cell.width * 0.6F, 1.0F, ui.px(36));
        ui.fill({cell.centre().x - width / 2, sums[i] < 0 ? level : level - length, width, length},
                sums[i] < 0 ? ui.colours.conv : ui.colours.dense);
    }
    const Touch touch = ui.area("parts", area);
    const int pointed = bars.under_cursor();
    if (ImGui::IsItemActive()) part = pointed;
    if (touch.hovered)
        ui.tooltip(fmt::format("{:.6g}", sums[pointed]),
                   fmt::format("From channel {}. Click to see its products.",
                               breakdown.parts[pointed].channel));
    return part;
}

float window_side(const Ui& ui, const Rect& area, const ValueBreakdown& breakdown) {
    return std::min({area.width, area.height - ui.px(18), ui.px(170) * breakdown.width});
}

void draw_window(Frame& frame, Rect area, const ValueBreakdown& breakdown) {
    Ui& ui = frame.ui;
    const float side = window_side(ui, area, breakdown);
    ui.heading(area.cut_top(ui.px(14), ui.px(4)), "WINDOW");
    area.width = area.height = side;
    const Cells cells = draw_terms(frame, area, breakdown, 0, 0);
    if (breakdown.marked) ui.outline(cells.cell(*breakdown.marked), ui.colours.accent, 3);
    if (const Touch touch = ui.area("terms.0", cells.rect); touch.hovered)
        respond_as_term(frame, breakdown.parts.front().terms[cells.under_cursor()], touch, false);
}

void draw_term_table(Frame& frame, Rect area, const ValueBreakdown& breakdown) {
    Ui& ui = frame.ui;
    const Part& part = breakdown.parts.front();
    const std::vector<double> results = column_of(part, &Term::result);
    const ColourScale scale = scale_for(results, Theme::Dark);
    const bool is_signed = std::ranges::any_of(results, [](double r) { return r < 0; });
    const float name_width = std::clamp(area.width - ui.px(3 * 70 + 12), 0.0F, ui.px(150));
    const auto fill_row = [&](Rect row, auto words, Font font, Colour colour) {
        row.cut_left(name_width);
        for (int column = 0; column < 3; ++column) {
            if (!breakdown.headings[column].empty())
                ui.text(row.cut_left(ui.px(70)), words(column), font, colour, Align::Right);
        }
        row.cut_left(ui.px(14));
        return row;
    };
    fill_row(
        area.cut_top(ui.px(14), ui.px(4)), [&](int column) { return breakdown.headings[column]; },
        Font::Small, ui.colours.muted);
    const auto count = static_cast<int>(part.terms.size());
    const float height = std::min(std::floor(area.height / std::max(count, 1)), ui.px(30));
    const Font font = height < ui.px(20) ? Font::Small : Font::Body;
    for (int i = 0; i < count; ++i) {
        const Term& term = part.terms[i];
        const Rect row = area.cut_top(height);
        const Touch touch = ui.row(fmt::format("term.{}", i), row, breakdown.marked == i);
        ui.text({row.left + ui.px(6), row.top, name_width - ui.px(6), row.height},
                term.source ? unit_title(frame.scene, *term.source, true) : "A constant",
                Font::Small, ui.colours.muted);
        const Rect rest = fill_row(
            row, [&](int column) { return format_value(term.*kColumns[column]); }, font,
            ui.colours.text);
        draw_bar(ui, rest.inset(ui.px(4)), term.result, scale, is_signed);
        if (touch.hovered) respond_as_term(frame, term, touch, false);
    }
}

void draw_curve(Frame& frame, const Rect& area, const ValueBreakdown& breakdown) {
    constexpr int kSteps = 120;
    Ui& ui = frame.ui;
    const Term& input = breakdown.parts.front().terms.front();
    const auto x = static_cast<float>(input.value);
    const float reach = std::isfinite(x) ? std::clamp(1.25F * std::abs(x), 3.0F, 1e30F) : 3;
    Series curve{.colour = ui.colours.dense};
    for (int i = 0; i <= kSteps; ++i) {
        const float at = reach * (2.0F * i / kSteps - 1);
        curve.points.push_back({at, kernels::evaluate(breakdown.unary_op, at)});
    }
    const Series point{"this value", {{x, evaluate(breakdown.unary_op, x)}}, ui.colours.accent};
    Rect rest = area;
    if (input.source) {
        Rect row = rest.cut_bottom(ui.px(kControlHeight), ui.px(kGap));
        if (ui.button("term.0", row.cut_right(ui.px(150)), {"Where x comes from"}))
            frame.selection.go_to(*input.source);
    }
    draw_plot(ui, "curve", rest,
              {.heading = "THE FUNCTION", .x_name = "x", .series = {curve, point}, .marker = x});
}

}  // namespace convscope::app
