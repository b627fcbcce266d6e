#include "app/views/arithmetic/value_grid.hpp"

#include "engine/render/pictures.hpp"

namespace convscope::app {

SharedGrid make_grid(std::vector<double> values, const MapLayout& layout) {
    const MapLayout shape =
        layout.is_vector() ? square_layout(static_cast<int>(values.size())) : layout;
    const float peak = scale_for(values, Theme::Dark).high;
    return std::make_shared<ValueGrid>(ValueGrid{std::move(values), shape, peak});
}

SharedGrid make_grid(std::span<const float> values, const MapLayout& layout) {
    return make_grid(std::vector<double>(values.begin(), values.end()), layout);
}

Cells draw_grid(Frame& frame, const std::string& id, const Rect& area, const SharedGrid& grid) {
    Ui& ui = frame.ui;
    const Theme theme = frame.settings.theme;
    const Cells cells{fit_map(area, grid->shape), grid->shape};
    const ColourScale scale = ColourScale::spanning(diverging_map(theme), grid->peak);
    // In a small cell a small gradient would be rounded to 0.00.
    if (cells.size().x >= ui.px(grid->peak > 0.05F ? 20 : 48)) {
        draw_numbers(ui, cells, grid->values, scale);
    } else if (!grid->values.empty()) {
        const auto paint = [&] {
            return coloured(std::vector<float>(grid->values.begin(), grid->values.end()),
                            grid->shape.width, scale);
        };
        Painter::picture(cells.rect, frame.textures[id].get(grid, {static_cast<int>(theme), 0, 0},
                                                            Sampling::Sharp, paint));
    }
    ui.outline(cells.rect, ui.colours.line, 1);
    return cells;
}

void frame_cell(Ui& ui, const Rect& cell) {
    ui.outline(cell.inset(-ui.px(1)), IM_COL32(0, 0, 0, 200), 2);
    ui.outline(cell, IM_COL32(120, 225, 255, 255), 2);
}

}  // namespace convscope::app
