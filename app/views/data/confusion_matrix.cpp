#include "app/views/data/confusion_matrix.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"

namespace convscope::app {
namespace {

constexpr float kSmallestCell = 3;
constexpr float kSmallestLabelled = 12;

struct MatrixPlaces {
    const std::vector<ClassResult>& classes;
    Rect canvas;
    Point origin;
    float pitch = 0;
    float least = 0;

    int slot_of(int index) const {
        return static_cast<int>(std::ranges::lower_bound(classes, index, {}, &ClassResult::index) -
                                classes.begin());
    }
    float edge(float start, int slot) const {
        return std::round(start + pitch * static_cast<float>(slot));
    }
    Rect cell(int row, int column) const {
        const Rect exact{edge(origin.x, column), edge(origin.y, row),
                         edge(origin.x, column + 1) - edge(origin.x, column),
                         edge(origin.y, row + 1) - edge(origin.y, row)};
        if (pitch < least) return {exact.left - 1, exact.top - 1, least, least};
        const float gap = pitch > 3 * least ? 1 : 0;
        return {exact.left, exact.top, exact.width - gap, exact.height - gap};
    }
    Rect of(const ConfusionCell& each) const {
        return cell(slot_of(each.label), slot_of(each.predicted));
    }
};

void draw_cells(const DataPanel& panel, const MatrixPlaces& places) {
    Ui& ui = panel.frame.ui;
    const Clip clip(places.canvas);
    const Listing& listing = *panel.listing;
    // Mistakes are few beside the diagonal, so they have a scale of their own.
    const int worst = listing.most_confused.empty() ? 1 : listing.most_confused[0].count;
    for (const ConfusionCell& each : listing.evaluation.value().confusion) {
        const Rect rect = places.of(each);
        if (!rect.overlaps(places.canvas)) continue;
        const bool is_right = each.label == each.predicted;
        const int most = is_right ? places.classes[places.slot_of(each.label)].count : worst;
        const float strength = static_cast<float>(each.count) / static_cast<float>(most);
        const float faintest = places.pitch < ui.px(kSmallestLabelled) ? 0.5F : 0.16F;
        const float opacity = std::lerp(faintest, 0.9F, strength);
        ui.fill(rect, with_opacity(is_right ? ui.colours.pool : ui.colours.error, opacity));
        if (places.pitch < ui.px(16)) continue;
        ui.mark(fmt::format("data.cell.{}.{}", each.label, each.predicted), rect);
        const std::string number = std::to_string(each.count);
        const Font font =
            ui.text_width(number, Font::Small) <= rect.width - 2 ? Font::Small : Font::Tiny;
        if (ui.text_width(number, font) <= rect.width)
            ui.text(rect, number, font, opacity > 0.6F ? ui.colours.on_accent : ui.colours.text,
                    Align::Centre);
    }
    const DataFilter& filter = panel.filter;
    if (!filter.label && !filter.predicted) return;
    Rect chosen = places.cell(places.slot_of(filter.label.value_or(0)),
                              places.slot_of(filter.predicted.value_or(0)));
    if (!filter.predicted)
        chosen = {places.canvas.left, chosen.top, places.canvas.width, chosen.height};
    if (!filter.label)
        chosen = {chosen.left, places.canvas.top, chosen.width, places.canvas.height};
    ui.outline(places.pitch < ui.px(kSmallestLabelled) ? chosen : chosen.inset(ui.px(2)),
               ui.colours.accent, 2);
}

void draw_row_name(const DataPanel& panel, const ClassResult& each, Rect row) {
    Ui& ui = panel.frame.ui;
    const std::string name = panel.name_of(each.index);
    const std::string number = std::to_string(each.index);
    const Touch touch = ui.area("data.row." + number, row);
    // Narrow columns go by the class's number, so the rows give it too.
    if (row.height < ui.px(36) && name != number)
        ui.text(row.cut_right(ui.px(18), ui.px(3)), number, Font::Tiny, ui.colours.faint,
                Align::Right);
    ui.text(row, name, Font::Small, touch.hovered ? ui.colours.text : ui.colours.muted,
            Align::Right);
    if (touch.hovered)
        ui.tooltip(name, fmt::format("{} of {} are found (recall)", each.correct, each.count));
    if (touch.clicked) panel.choose(each.index, std::nullopt);
}

void draw_column_name(const DataPanel& panel, const ClassResult& each, const Rect& column) {
    Ui& ui = panel.frame.ui;
    const std::string name = panel.name_of(each.index);
    const std::string number = std::to_string(each.index);
    const Touch touch = ui.area("data.column." + number, column);
    const bool has_room =
        column.width >= ui.px(36) || ui.text_width(name, Font::Small) <= column.width;
    ui.text(column, has_room ? name : number, has_room ? Font::Small : Font::Tiny,
            touch.hovered ? ui.colours.text : ui.colours.muted, Align::Centre);
    if (touch.hovered)
        ui.tooltip("Taken for " + name,
                   fmt::format("{} of {} are right (precision)", each.correct, each.predicted));
    if (touch.clicked) panel.choose(std::nullopt, each.index);
}

void draw_class_names(const DataPanel& panel, const MatrixPlaces& places, const Rect& left,
                      const Rect& top) {
    Ui& ui = panel.frame.ui;
    if (places.pitch < ui.px(kSmallestLabelled)) {
        ui.text(left, "True", Font::Small, ui.colours.muted, Align::Right);
        ui.text(top, "Predicted · turn the wheel to zoom", Font::Small, ui.colours.muted,
                Align::Centre);
        return;
    }
    for (int slot = 0; slot < std::ssize(places.classes); ++slot) {
        const ClassResult& each = places.classes[slot];
        const Rect cell = places.cell(slot, slot);
        const Rect row{left.left, cell.top, left.width, cell.height};
        const Rect column{cell.left, top.top, cell.width, top.height};
        if (left.contains(row.centre())) draw_row_name(panel, each, row);
        if (top.contains(column.centre())) draw_column_name(panel, each, column);
    }
}

/// Small cells are hard to hit, so the nearest within a few points will do.
const ConfusionCell* cell_near(const Evaluation& evaluation, const MatrixPlaces& places,
                               Point cursor) {
    const ConfusionCell* nearest = nullptr;
    float least = std::max(places.pitch / 2, 3 * places.least);
    for (const ConfusionCell& each : evaluation.confusion) {
        const Point off = places.of(each).centre() - cursor;
        const float distance = std::max(std::abs(off.x), std::abs(off.y));
        if (distance > least) continue;
        least = distance;
        nearest = &each;
    }
    return nearest;
}

}  // namespace

void ConfusionMatrix::steer(const Rect& canvas, bool is_hovered, float classes) {
    constexpr float kFewestInSight = 6;
    const ImGuiIO& io = ImGui::GetIO();
    if (ImGui::IsItemActivated()) was_dragged_ = false;
    if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left)) {
        was_dragged_ = true;
        corner_ = corner_ - from_imgui(io.MouseDelta) * (side_ / canvas.width);
    }
    const Point cursor =
        is_hovered ? (from_imgui(io.MousePos) - canvas.origin()) * (1 / canvas.width) : Point{};
    const float side = std::clamp(side_ * std::pow(0.7F, is_hovered ? io.MouseWheel : 0),
                                  std::min(kFewestInSight / classes, 1.0F), 1.0F);
    corner_ = corner_ + cursor * (side_ - side);
    side_ = side;
    corner_ = {std::clamp(corner_.x, 0.0F, 1 - side_), std::clamp(corner_.y, 0.0F, 1 - side_)};
}

void ConfusionMatrix::draw(const DataPanel& panel, Rect area) {
    Ui& ui = panel.frame.ui;
    const Evaluation& evaluation = panel.listing->evaluation.value();
    if (evaluation.classes.empty()) return;
    const auto classes = static_cast<float>(evaluation.classes.size());
    Rect top = area.cut_top(ui.px(16), ui.px(2));
    const Rect note = area.cut_bottom(ui.px(16), ui.px(2));
    constexpr std::size_t kEnough = 30;
    float names = ui.px(24);
    for (const ClassResult& each :
         std::span(evaluation.classes).first(std::min(evaluation.classes.size(), kEnough)))
        names = std::max(
            names,
            std::min(ui.text_width(panel.name_of(each.index), Font::Small) + ui.px(8), ui.px(120)));
    const float side = std::floor(std::min({area.height, area.width - names, classes * ui.px(96)}));
    if (side < 1) return;
    Rect left = area.cut_left(std::min(area.width - side, ui.px(130)) - ui.px(6), ui.px(6));
    const Rect canvas{area.left, area.top, side, side};
    left.height = top.width = side;
    top.left = canvas.left;
    ui.text({left.left, canvas.bottom() + ui.px(2),
             std::max(canvas.right() - left.left, note.width * 0.8F), note.height},
            "Rows are true classes, and columns predictions.", Font::Small, ui.colours.muted,
            Align::Right);

    const Touch touch = ui.area("data.matrix", canvas);
    steer(canvas, touch.hovered, classes);
    const MatrixPlaces places{evaluation.classes, canvas,
                              canvas.origin() - corner_ * (side / side_), side / side_ / classes,
                              ui.px(kSmallestCell)};
    ui.fill(canvas, with_opacity(ui.colours.control, 0.6F));
    draw_cells(panel, places);
    draw_class_names(panel, places, left, top);
    const ConfusionCell* cell =
        touch.hovered ? cell_near(evaluation, places, from_imgui(ImGui::GetMousePos())) : nullptr;
    if (!cell) return;
    {
        const Clip clip(canvas);
        ui.outline(places.of(*cell), ui.colours.text, 1);
    }
    ui.tooltip(
        cell->label == cell->predicted ? panel.name_of(cell->label)
                                       : fmt::format("{} taken for {}", panel.name_of(cell->label),
                                                     panel.name_of(cell->predicted)),
        fmt::format("{} of {}. Click to see them.", format_count(cell->count),
                    counted(evaluation.classes[places.slot_of(cell->label)].count, "picture")));
    if (touch.clicked && !was_dragged_) panel.choose(cell->label, cell->predicted);
}

}  // namespace convscope::app
