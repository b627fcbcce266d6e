#include "app/core/grid.hpp"

#include <cmath>

#include "kernels/common/scalar.hpp"

namespace convscope::app {
namespace {

constexpr float kGapShare = 0.06F;
constexpr float kLargestGap = 12;
// Zooming stops when about this many values fit across the canvas's shorter side.
constexpr float kFewestValuesInSight = 3;

float held_within(float centre, float canvas, float grid) {
    const float margin = std::min(canvas / grid / 2, 0.5F);
    return std::clamp(centre, margin, 1 - margin);
}

}  // namespace

Grid::Grid(const Rect& canvas, const GridContent& content, const Camera& camera)
    : canvas_(canvas), tiles_(content.tiles) {
    const int tiles = std::max(tiles_, 1);
    const float aspect = static_cast<float>(content.tile_width) / content.tile_height;
    const auto width_with = [&](int columns) {
        return std::min(canvas.width / columns,
                        canvas.height / kernels::divide_up(tiles, columns) * aspect);
    };
    // More columns help only while the height is what limits the tiles.
    for (int columns = 2; columns <= tiles && canvas.width / columns > width_with(columns_);
         ++columns) {
        if (width_with(columns) > width_with(columns_)) columns_ = columns;
    }
    rows_ = kernels::divide_up(tiles, columns_);
    const float width = std::max(width_with(columns_), 1e-3F);
    fitted_pitch_ = {width, width / aspect};

    const float value_size = width / content.tile_width;
    largest_zoom_ =
        std::max(1.0F, std::min(canvas.width, canvas.height) / kFewestValuesInSight / value_size);
    camera_.zoom = std::clamp(camera.zoom, 1.0F, largest_zoom_);
    camera_.centre = {held_within(camera.centre.x, canvas.width, size().x),
                      held_within(camera.centre.y, canvas.height, size().y)};
}

Point Grid::size() const {
    return {pitch().x * columns_, pitch().y * rows_};
}

Point Grid::origin() const {
    return canvas_.centre() - Point{camera_.centre.x * size().x, camera_.centre.y * size().y};
}

Point Grid::centre_of(int slot) const {
    const int row = slot / columns_;
    return {(slot % columns_ + 0.5F) / columns_, (row + 0.5F) / rows_};
}

Rect Grid::tile(int slot) const {
    // Whole pixels, so that every gap has the same width.
    const float side = std::min(pitch().x, pitch().y);
    const float gap = side < 4 ? 0 : std::round(std::clamp(side * kGapShare, 1.0F, kLargestGap));
    const int column = slot % columns_;
    const int row = slot / columns_;
    const auto edge_x = [&](int i) { return std::round(origin().x + i * pitch().x + gap / 2); };
    const auto edge_y = [&](int i) { return std::round(origin().y + i * pitch().y + gap / 2); };
    return {edge_x(column), edge_y(row), edge_x(column + 1) - edge_x(column) - gap,
            edge_y(row + 1) - edge_y(row) - gap};
}

std::optional<int> Grid::slot_at(Point point) const {
    const Point offset = point - origin();
    if (!canvas_.contains(point) || !Rect{0, 0, size().x, size().y}.contains(offset))
        return std::nullopt;
    const int slot = static_cast<int>(offset.y / pitch().y) * columns_ +
                     std::min(static_cast<int>(offset.x / pitch().x), columns_ - 1);
    return slot < tiles_ ? std::optional(slot) : std::nullopt;
}

std::vector<int> Grid::visible_slots() const {
    const Point first = canvas_.origin() - origin();
    const Point last = canvas_.end() - origin();
    const auto index = [](float offset, float step, int count) {
        return std::clamp(static_cast<int>(offset / step), 0, count - 1);
    };
    std::vector<int> slots;
    for (int row = index(first.y, pitch().y, rows_); row <= index(last.y, pitch().y, rows_);
         ++row) {
        for (int column = index(first.x, pitch().x, columns_);
             column <= index(last.x, pitch().x, columns_); ++column) {
            if (row * columns_ + column < tiles_) slots.push_back(row * columns_ + column);
        }
    }
    return slots;
}

Camera Grid::zoomed(float factor, Point anchor) const {
    const float zoom = std::clamp(camera_.zoom * factor, 1.0F, largest_zoom_);
    const Point shift = (anchor - canvas_.centre()) * (1 - camera_.zoom / zoom);
    return {zoom, camera_.centre + Point{shift.x / size().x, shift.y / size().y}};
}

Camera Grid::dragged(Point by) const {
    return {camera_.zoom, camera_.centre - Point{by.x / size().x, by.y / size().y}};
}

Camera Grid::focused_on(int slot) const {
    return {std::min(canvas_.width / fitted_pitch_.x, canvas_.height / fitted_pitch_.y),
            centre_of(slot)};
}

Camera Grid::revealing(int slot) const {
    return canvas_.contains(tile(slot).centre()) ? camera_ : Camera{camera_.zoom, centre_of(slot)};
}

}  // namespace convscope::app
