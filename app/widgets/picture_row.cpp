#include "app/widgets/picture_row.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/widgets/colour_bar.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope::app {

void draw_picture_row(Ui& ui, Textures& textures, const Rect& area,
                      const std::shared_ptr<const void>& owner, std::span<const Picture> pictures) {
    const auto count = static_cast<int>(pictures.size());
    if (count == 0) return;
    const float gap = ui.px(kGap);
    const float bar = Ui::is_figure() ? ui.px(22) : 0;
    const float caption = ui.px(20) + bar;
    const float aspect = static_cast<float>(pictures[0].image.width) / pictures[0].image.height;
    const auto width_in = [&](int rows) {
        return std::floor(std::min((area.width + gap) / kernels::divide_up(count, rows) - gap,
                                   (area.height / rows - caption) * aspect));
    };
    const int rows = count % 2 == 0 && width_in(2) > width_in(1) ? 2 : 1;
    const int columns = kernels::divide_up(count, rows);
    const Point cell{width_in(rows) + gap, std::round(width_in(rows) / aspect) + caption};
    const Point origin = area.centre() - Point{columns * cell.x - gap, rows * cell.y} * 0.5F;

    for (int i = 0; i < count; ++i) {
        const int row = i / columns;
        Rect place{std::round(origin.x + i % columns * cell.x), std::round(origin.y + row * cell.y),
                   cell.x - gap, cell.y};
        const Image& image = pictures[i].image;
        Rect label = place.cut_bottom(caption);
        Rect below = label.cut_bottom(bar);
        below.cut_right(std::max(below.width - ui.px(250), 0.0F) / 2);
        if (const std::optional<ColourScale>& scale = pictures[i].scale; scale && bar > 0)
            draw_colour_bar(ui, below, *scale);
        // The caption of an outer picture may reach into the room beside the row.
        const float lacking = ui.text_width(pictures[i].caption, Font::Small) - label.width;
        const float extra = std::clamp(lacking, 0.0F, std::max(origin.x - area.left, 0.0F));
        if (i % columns == 0) label.left -= extra;
        if (i % columns == 0 || i % columns == columns - 1) label.width += extra;
        ui.text(label, pictures[i].caption, Font::Small, ui.colours.muted, Align::Centre);
        place = fit_map(place, {1, image.height, image.width});
        const Sampling sampling =
            place.width > 3.0F * image.width ? Sampling::Sharp : Sampling::Smooth;
        const std::string id = fmt::format("picture.{}", i);
        Painter::picture(place, textures[id].get(owner, {static_cast<int>(sampling), 0, 0},
                                                 sampling, [&] { return image; }));
        ui.mark(id, place);
        ui.offer_picture(place);
    }
}

}  // namespace convscope::app
