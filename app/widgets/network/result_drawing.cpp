#include "app/widgets/network/result_drawing.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/widgets/number_grid.hpp"
#include "app/widgets/table.hpp"
#include "engine/model/input.hpp"
#include "engine/render/task_pictures.hpp"

namespace convscope::app {
namespace {

struct ResultRow {
    int index = 0;
    double share = 0;
    bool is_chosen = false;
    std::string tip;
};

std::vector<ResultRow> result_rows(Frame& frame) {
    std::vector<ResultRow> rows;
    const FramedPart part = framed_part(frame.scene.model(), frame.scene.picture_size);
    for (const Detection& each : frame.selection.task.boxes(frame.scene)) {
        const Box box = part.on_picture(each.box);
        rows.push_back({each.index, each.score, frame.selection.task.box == std::ssize(rows),
                        fmt::format("Box {}, from ({:.0f}, {:.0f}) to ({:.0f}, {:.0f}).",
                                    rows.size(), box.left, box.top, box.right, box.bottom)});
    }
    for (const ClassShare& each : frame.scene.result->mask.segments) {
        rows.push_back({each.index, each.share, frame.selection.class_index == each.index,
                        fmt::format("Class {}, with a mean confidence of {:.0f}%.", each.index,
                                    100 * each.confidence)});
    }
    return rows;
}

void choose_row(Frame& frame, int rank, int index) {
    if (frame.scene.model().detector) return frame.selection.select_box(rank);
    // A mask of one channel has only that to explain.
    if (explainable_classes(frame.scene.model()) > 1) frame.selection.class_index = index;
    frame.selection.task.region.clear();
}

void draw_tag(Frame& frame, const Rect& picture, const Rect& box, const Detection& each) {
    Ui& ui = frame.ui;
    const std::string words =
        fmt::format("{} {:.0f}%", frame.scene.model().label(each.index), 100 * each.score);
    const float width = std::min(ui.text_width(words, Font::Small) + ui.px(10), picture.width);
    const float height = ui.px(17);
    const Rect tag{std::clamp(box.left - ui.px(2), picture.left, picture.right() - width),
                   std::max(box.top - height, picture.top), width, height};
    ui.fill(tag, to_colour(class_colour(each.index)), 2);
    ui.text(tag, words, Font::Small, legible_on(class_colour(each.index)), Align::Centre);
}

}  // namespace

PictureFrame PictureFrame::within(const Scene& scene, const Rect& area) {
    const MapLayout input = scene.layout(Graph::kInput);
    const Field content =
        scene.result ? scene.result->content : Field{0, 0, input.height - 1, input.width - 1};
    const FramedPart part = framed_part(scene.model(), scene.picture_size);
    // A classifier's picture stays as it was fed.
    const double stretch =
        scene.result ? part.source.width / part.size.width / (part.source.height / part.size.height)
                     : 1;
    const Rect shown =
        fit_map(area, {1, content.height(),
                       std::max(1, static_cast<int>(std::lround(stretch * content.width())))});
    const Point zoom{shown.width / content.width(), shown.height / content.height()};
    return {shown,
            {shown.left - zoom.x * content.left, shown.top - zoom.y * content.top,
             zoom.x * input.width, zoom.y * input.height},
            input};
}

Rect PictureFrame::on_screen(const Box& box) const {
    const auto x = [this](float at) {
        return std::round(
            std::clamp(whole.left + at * whole.width / input.width, shown.left, shown.right()));
    };
    const auto y = [this](float at) {
        return std::round(
            std::clamp(whole.top + at * whole.height / input.height, shown.top, shown.bottom()));
    };
    return {x(box.left), y(box.top), x(box.right) - x(box.left), y(box.bottom) - y(box.top)};
}

Point PictureFrame::under_cursor() const {
    const Point cursor = from_imgui(ImGui::GetMousePos()) - whole.origin();
    return {std::clamp(cursor.x * input.width / whole.width, 0.0F, input.width - 0.01F),
            std::clamp(cursor.y * input.height / whole.height, 0.0F, input.height - 0.01F)};
}

void PictureFrame::draw(unsigned texture, Colour tint) const {
    Painter::picture(
        shown, texture,
        {(shown.left - whole.left) / whole.width, (shown.top - whole.top) / whole.height,
         shown.width / whole.width, shown.height / whole.height},
        tint);
}

void draw_backdrop(Frame& frame, const PictureFrame& place, Colour tint) {
    const Clip clip(place.shown);
    frame.maps.input_over(place.whole, tint);
}

std::optional<int> box_under_cursor(Frame& frame, const PictureFrame& place) {
    const std::vector<Detection>& boxes = frame.selection.task.boxes(frame.scene);
    std::optional<int> found;
    for (int rank = 0; rank < std::ssize(boxes); ++rank) {
        if (Ui::is_under_cursor(place.on_screen(boxes[rank].box)) &&
            (!found || boxes[rank].box.area() < boxes[*found].box.area()))
            found = rank;
    }
    return found;
}

void draw_boxes(Frame& frame, const PictureFrame& place, bool has_labels,
                std::optional<int> hovered) {
    Ui& ui = frame.ui;
    TaskSelection& task = frame.selection.task;
    const std::vector<Detection>& boxes = task.boxes(frame.scene);
    const Clip clip(place.shown);
    // The best lie on top.
    for (int rank = static_cast<int>(boxes.size()) - 1; rank >= 0; --rank) {
        const Rect box = place.on_screen(boxes[rank].box).inset(ui.px(2));
        const Colour colour = to_colour(class_colour(boxes[rank].index));
        if (rank == hovered) ui.fill(box, with_opacity(colour, 0.18F));
        if (rank == task.box) ui.outline(box.inset(ui.px(2)), IM_COL32_WHITE, 2);
        ui.outline(box, colour, has_labels ? 2 : 1.5F, 1);
    }
    for (int rank = static_cast<int>(boxes.size()) - 1; has_labels && rank >= 0; --rank) {
        const Rect box = place.on_screen(boxes[rank].box).inset(ui.px(2));
        draw_tag(frame, place.shown, box, boxes[rank]);
        ui.mark(fmt::format("box.{}", rank), box);
    }
}

void draw_mask(Frame& frame, const std::string& id, const PictureFrame& place, float opacity) {
    const Scene& scene = frame.scene;
    const MaskStyle style{place.input.slice_at(frame.selection.depth), opacity,
                          frame.selection.class_index};
    const auto make = [&] {
        return mask_over(backdrop_of(scene.model(), scene.fed->tensor(), style.slice),
                         scene.model(), scene.result->mask, style);
    };
    place.draw(frame.textures[id].get(
        scene.result, {style.slice, static_cast<int>(100 * opacity), style.chosen.value_or(-1)},
        Sampling::Smooth, make));
    for (const Box& dab : frame.selection.task.region)
        frame.ui.fill(place.on_screen(dab), IM_COL32(255, 255, 255, 130));
}

bool draw_result_list(Frame& frame, const std::string& id, const Rect& area) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    const std::vector<ResultRow> rows = result_rows(frame);
    if (rows.empty()) ui.text(area, "No boxes.", Font::Body, ui.colours.muted, Align::Centre);
    const auto swatch = [&](int row, const Rect& cell) {
        ui.fill(Rect{cell.centre().x, cell.centre().y}.inset(-ui.px(5)),
                to_colour(class_colour(rows[row].index)), 2);
    };
    const auto cells = [&](int row) {
        return std::vector{std::string(), model.label(rows[row].index),
                           fmt::format("{:.1f}%", 100 * rows[row].share)};
    };
    bool is_clicked = false;
    const auto on_touch = [&](int row, const Touch& touch) {
        if (touch.hovered)
            ui.tooltip(model.label(rows[row].index), rows[row].tip + " Click to choose it.");
        if (touch.clicked) choose_row(frame, row, rows[row].index);
        is_clicked |= touch.clicked;
    };
    draw_table(ui, id, area,
               {.columns = {{.points = 16, .draw = swatch},
                            {},
                            {.points = 52, .align = Align::Right, .is_muted = true}},
                .rows = static_cast<int>(rows.size()),
                .cells = cells,
                .row_points = 24,
                .is_selected = [&](int row) { return rows[row].is_chosen; },
                .on_touch = on_touch});
    return is_clicked;
}

void draw_slice_slider(Frame& frame, const std::string& id, const Rect& row) {
    const MapLayout input = frame.scene.layout(Graph::kInput);
    const int slice = input.slice_at(frame.selection.depth);
    const int chosen = frame.ui.slider(id, row, fmt::format("Slice {} of {}", slice, input.depth),
                                       slice, 0, input.depth - 1);
    if (chosen != slice) frame.selection.depth = (chosen + 0.5F) / input.depth;
}

}  // namespace convscope::app
