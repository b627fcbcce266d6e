#include "app/widgets/number_grid.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "app/core/format.hpp"
#include "app/widgets/table.hpp"

namespace convscope::app {
namespace {

enum class Digits : std::uint8_t { Full, Short, WithoutZero };

std::string number_text(double value, float peak, Digits digits) {
    if (value == std::round(value) && std::abs(value) < 1e6)
        return fmt::format("{:.0f}", value + 0.0);
    if (digits == Digits::WithoutZero && std::abs(value) < 0.995)
        return fmt::format("{}.{:02.0f}", value < 0 ? "-" : "", 100 * std::abs(value));
    if (digits != Digits::Full) return fmt::format("{:.{}f}", value, std::abs(value) < 1 ? 2 : 1);
    // Beside ordinary numbers, an exponent would make the least of them look the largest.
    return peak > 0.05F && std::abs(value) < 0.01 ? fmt::format("{:.3f}", value)
                                                  : format_value(value);
}

struct Lettering {
    Font font;
    Digits digits;
    float margin;
};

/// The fullest and largest that every cell holds, if any.
std::optional<Lettering> lettering_for(const Ui& ui, Point cell, std::span<const double> values,
                                       float peak) {
    for (const Lettering& way : {Lettering{Font::Strong, Digits::Full, 22},
                                 {Font::Small, Digits::Full, 5},
                                 {Font::Tiny, Digits::Full, 1},
                                 {Font::Tiny, Digits::Short, 1},
                                 {Font::Tiny, Digits::WithoutZero, 1}}) {
        const auto fits = [&](double value) {
            return ui.text_width(number_text(value, peak, way.digits), way.font) +
                       ui.px(way.margin) <=
                   cell.x;
        };
        if (cell.y >= ui.px(std::max(way.margin, 10.0F)) && std::ranges::all_of(values, fits))
            return way;
    }
    return std::nullopt;
}

void offer_numbers(Ui& ui, const Cells& cells, std::span<const double> values) {
    const int index = cells.under_cursor();
    if (index >= std::ssize(values)) return;
    ui.offer_copy_menu([&] {
        const auto width = static_cast<std::size_t>(cells.layout.width);
        std::vector<std::string> rows;
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (i % width == 0) rows.emplace_back();
            rows.back() += copied_number(values[i]) + ((i + 1) % width == 0 ? "\n" : "\t");
        }
        return std::vector<Clipping>{{"value", copied_number(values[index])},
                                     {"row", rows[index / width]},
                                     {"table", fmt::format("{}", fmt::join(rows, ""))},
                                     {"picture", {}, cells.rect}};
    });
}

}  // namespace

Colour to_colour(const Rgb8& rgb) {
    return IM_COL32(rgb[0], rgb[1], rgb[2], 255);
}

Colour legible_on(const Rgb8& ground) {
    const bool is_light = 2 * ground[0] + 7 * ground[1] + ground[2] > 1300;
    return is_light ? IM_COL32(10, 10, 14, 255) : IM_COL32(245, 245, 250, 255);
}

ColourScale scale_for(std::span<const double> values, Theme theme) {
    double peak = 0;
    for (const double value : values) {
        if (std::isfinite(value)) peak = std::max(peak, std::abs(value));
    }
    return ColourScale::spanning(diverging_map(theme), static_cast<float>(peak));
}

void draw_numbers(Ui& ui, const Cells& cells, std::span<const double> values,
                  const ColourScale& scale) {
    if (Ui::is_under_cursor(cells.rect)) offer_numbers(ui, cells, values);
    const float gap = cells.size().x >= ui.px(10) ? ui.px(1) : 0;
    const std::optional<Lettering> way = lettering_for(ui, cells.size(), values, scale.high);
    for (int i = 0; i < std::ssize(values); ++i) {
        const Rect cell = cells.cell(i);
        const Point first{std::round(cell.left), std::round(cell.top)};
        const Rect face{first.x, first.y, std::round(cell.right()) - first.x - gap,
                        std::round(cell.bottom()) - first.y - gap};
        const Rgb8 ground = scale.colour(static_cast<float>(values[i]));
        ui.fill(face, to_colour(ground));
        if (!way) continue;
        ui.text(face, number_text(values[i], scale.high, way->digits), way->font,
                with_opacity(legible_on(ground), values[i] == 0 ? 0.45F : 1), Align::Centre);
    }
}

}  // namespace convscope::app
