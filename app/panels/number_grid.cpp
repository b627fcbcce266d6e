#include "app/panels/number_grid.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/state/wording.hpp"

namespace convscope::app {
namespace {

/// With as many digits, and in as large a type, as the cell holds.
void write_number(Ui& ui, const Rect& cell, double value, Colour colour) {
    if (cell.height < ui.px(10)) return;
    const bool is_whole = value == std::round(value) && std::abs(value) < 1e6;
    const std::string full = is_whole ? fmt::format("{:.0f}", value + 0.0) : format_value(value);
    const std::string rounded = fmt::format("{:.{}f}", value, std::abs(value) < 1 ? 2 : 1);
    for (const auto& [number, font] :
         {std::pair(full, Font::Strong), std::pair(full, Font::Small), std::pair(full, Font::Tiny),
          std::pair(rounded, Font::Tiny)}) {
        const float margin = ui.px(font == Font::Strong ? 20 : font == Font::Small ? 4 : 0);
        if (ui.text_width(number, font) + margin > cell.width || margin > cell.height) continue;
        ui.text(cell, number, font, colour, Align::Centre);
        return;
    }
}

}  // namespace

Colour to_colour(const Rgb& rgb) {
    return IM_COL32(rgb[0], rgb[1], rgb[2], 255);
}

Colour legible_on(const Rgb& ground) {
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
    const float gap = cells.size().x >= ui.px(10) ? ui.px(1) : 0;
    for (int i = 0; i < std::ssize(values); ++i) {
        const Rect cell = cells.cell(i);
        const Point first{std::round(cell.left), std::round(cell.top)};
        const Rect face{first.x, first.y, std::round(cell.right()) - first.x - gap,
                        std::round(cell.bottom()) - first.y - gap};
        const Rgb ground = scale.colour(static_cast<float>(values[i]));
        ui.fill(face, to_colour(ground));
        write_number(ui, face, values[i],
                     with_opacity(legible_on(ground), values[i] == 0 ? 0.45F : 1));
    }
}

}  // namespace convscope::app
