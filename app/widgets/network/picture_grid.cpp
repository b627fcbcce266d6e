#include "app/widgets/network/picture_grid.hpp"

#include <cmath>

#include <fmt/core.h>

#include "engine/explain/methods/registry.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope::app {
namespace {

constexpr float kGridCell = 92;
constexpr float kGridLine = 14;

void draw_grid_picture(Frame& frame, const std::string& id, CachedTexture& texture, Rect cell,
                       const GridPicture& picture) {
    Ui& ui = frame.ui;
    const Touch touch = ui.area(id, cell);
    const Rect square = cell.cut_top(cell.width, ui.px(2));
    ui.fill(square, ui.colours.control);
    if (picture.image && picture.image->samples.empty()) {
        ui.text(square, extension_of(*picture.file), Font::Small, ui.colours.muted, Align::Centre);
    } else if (picture.image) {
        Painter::picture(square, texture.get(picture.image, {}, Sampling::Smooth,
                                             [&] { return *picture.image; }));
    }
    if (!picture.badge.empty()) {
        const float width = ui.text_width(picture.badge, Font::Small) + ui.px(8);
        const Rect corner{square.right() - width, square.bottom() - ui.px(16), width, ui.px(16)};
        ui.fill(corner, with_opacity(ui.colours.panel, 0.85F));
        ui.text(corner, picture.badge, Font::Small, ui.colours.text, Align::Centre);
    }
    ui.text(cell.cut_top(ui.px(kGridLine)), picture.caption, Font::Small,
            picture.is_wrong ? ui.colours.error : ui.colours.text);
    ui.text(cell.cut_top(ui.px(kGridLine)), picture.aside, Font::Small, ui.colours.muted);
    if (*picture.file == frame.scene.input)
        ui.outline(square.inset(ui.px(2)), ui.colours.accent, 2, 1);
    if (touch.hovered) {
        ui.outline(square.inset(ui.px(1)), ui.colours.text, 1, 1);
        ui.tooltip(picture.file->filename().native(), picture.tip);
        ui.offer_copy(picture.file->native(), "path");
    }
    if (touch.clicked) frame.document.open({picture.file, 1});
}

}  // namespace

std::vector<Path> draw_picture_grid(Frame& frame, const std::string& id, const Rect& area,
                                    int count, const std::function<GridPicture(int)>& picture_at,
                                    bool goes_to_top) {
    Ui& ui = frame.ui;
    const float gap = ui.px(6);
    const float room = area.width - ImGui::GetStyle().ScrollbarSize;
    const int columns = std::max(static_cast<int>(std::round(room / ui.px(kGridCell))), 1);
    const float across = std::floor(room / static_cast<float>(columns));
    const float down = across + ui.px(2 * kGridLine + 2);
    const int rows = kernels::divide_up(count, columns);
    const int most_rows = static_cast<int>(area.height / down) + 2;
    std::vector<Path> in_sight;
    ui.mark(id, area);
    ui.scrolling(id, area, {area.width, down * static_cast<float>(rows)}, [&](const Rect& all) {
        if (goes_to_top) ImGui::SetScrollY(0);
        const int first = std::max(static_cast<int>((area.top - all.top) / down), 0);
        for (int i = first * columns; i < std::min((first + most_rows) * columns, count); ++i) {
            const int row = i / columns;
            const Rect cell{all.left + across * static_cast<float>(i % columns),
                            all.top + down * static_cast<float>(row), across - gap, down - gap};
            if (!cell.overlaps(area)) continue;
            const GridPicture picture = picture_at(i);
            in_sight.push_back(*picture.file);
            draw_grid_picture(frame, fmt::format("{}.{}", id, i),
                              frame.textures[fmt::format("grid.{}", i % (most_rows * columns))],
                              cell, picture);
        }
    });
    return in_sight;
}

void draw_method_stepper(Frame& frame, const std::string& id, Rect& row) {
    std::vector<const ExplainMethod*> methods;
    for (const ExplainMethod& method : explain_methods()) {
        if (method.explains_class_of_input()) methods.push_back(&method);
    }
    Ui& ui = frame.ui;
    const ExplainMethod*& chosen = frame.selection.class_method;
    Rect place = row.cut_left(ui.px(140), ui.px(kGap));
    const bool goes_back =
        ui.button(id + ".previous", place.cut_left(place.height), {"←", "The previous method"});
    const bool goes_on =
        ui.button(id + ".next", place.cut_right(place.height), {"→", "The next method"});
    ui.text(place, chosen->title, Font::Small, ui.colours.text, Align::Centre);
    if (ui.area(id, place).hovered) ui.tooltip(chosen->title, chosen->summary);
    const auto count = std::ssize(methods);
    const auto at = std::ranges::find(methods, chosen) - methods.begin();
    if (goes_on || goes_back) chosen = methods[(at + count + (goes_on ? 1 : -1)) % count];
}

}  // namespace convscope::app
