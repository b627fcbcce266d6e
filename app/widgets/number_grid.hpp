// Small tables of values: coloured cells, with their numbers where these fit.
#pragma once

#include "app/widgets/ui.hpp"
#include "engine/render/colour_maps.hpp"

namespace convscope::app {

Colour to_colour(const Rgb8& rgb);

/// Black or white, whichever reads better.
Colour legible_on(const Rgb8& ground);

/// The cells of a map or a table that is drawn in a rect.
struct Cells {
    Rect rect;
    MapLayout layout;

    Point size() const { return {rect.width / layout.width, rect.height / layout.height}; }
    Rect cell(int y, int x) const {
        return {rect.left + x * size().x, rect.top + y * size().y, size().x, size().y};
    }
    Rect cell(int index) const { return cell(index / layout.width, index % layout.width); }
    int column_at(float x) const {
        return std::clamp(static_cast<int>((x - rect.left) / size().x), 0, layout.width - 1);
    }
    int row_at(float y) const {
        return std::clamp(static_cast<int>((y - rect.top) / size().y), 0, layout.height - 1);
    }
    int under_cursor() const {
        return row_at(ImGui::GetMousePos().y) * layout.width + column_at(ImGui::GetMousePos().x);
    }
};

/// Even about zero, and wide enough for all of `values`.
ColourScale scale_for(std::span<const double> values, Theme theme);

void draw_numbers(Ui& ui, const Cells& cells, std::span<const double> values,
                  const ColourScale& scale);

}  // namespace convscope::app
