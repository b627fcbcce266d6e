#include "app/shell/panels/predictions_panel.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/widgets/table.hpp"

namespace convscope::app {
namespace {

/// Probabilities fill the bar at 1; scores fill it at the largest one.
float bar_share(const Scene& scene, const Prediction& prediction) {
    const bool is_score = scene.model().card.output == OutputKind::Scores;
    const float share =
        prediction.probability / (is_score ? std::abs(scene.top.front().probability) : 1);
    return std::isfinite(share) ? std::clamp(share, 0.0F, 1.0F) : 0;
}

TableText table_of(const Scene& scene) {
    const bool is_score = scene.model().card.output == OutputKind::Scores;
    return {{"Class", "Label", is_score ? "Score" : "Probability"},
            static_cast<int>(scene.top.size()),
            [&scene](int rank) {
                const Prediction& each = scene.top[rank];
                return std::vector{std::to_string(each.index), scene.model().label(each.index),
                                   copied_number(each.probability)};
            }};
}

void draw_row(Frame& frame, int rank, const Rect& row) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    const Prediction& prediction = frame.scene.top[rank];
    const bool is_chosen =
        frame.commands.is_checked("explain.class") &&
        frame.selection.class_index.value_or(frame.scene.top.front().index) == prediction.index;
    const Touch touch = ui.row(fmt::format("class.{}", rank), row, is_chosen);

    Rect rest{row.left + ui.px(6), row.centre().y - ui.px(12), row.width - ui.px(12), ui.px(24)};
    Rect bar = rest.cut_bottom(ui.px(4), ui.px(2));
    ui.fill(bar, ui.colours.control, 2);
    const std::vector<float>& unedited = frame.scene.unedited_top;
    if (!unedited.empty()) {
        const float mark =
            bar.left + (bar.width - ui.px(2)) * bar_share(frame.scene, {0, unedited[rank]});
        ui.fill({std::round(mark), bar.top - ui.px(2), ui.px(2), bar.height + ui.px(4)},
                ui.colours.text);
    }
    bar.width *= bar_share(frame.scene, prediction);
    if (bar.width >= 1) ui.fill(bar, with_opacity(ui.colours.accent, rank == 0 ? 1 : 0.55F), 2);

    const Font font = rank == 0 ? Font::Strong : Font::Body;
    const std::string confidence = format_confidence(prediction, model.card.output);
    rest.cut_right(ui.text(rest, confidence, font, rank == 0 ? ui.colours.text : ui.colours.muted,
                           Align::Right),
                   ui.px(6));
    if (!unedited.empty()) {
        const std::string before = format_confidence({0, unedited[rank]}, model.card.output) + " →";
        rest.cut_right(ui.text(rest, before, Font::Small, ui.colours.muted, Align::Right),
                       ui.px(6));
    }
    ui.text(rest, model.label(prediction.index), font, ui.colours.text);

    if (touch.hovered)
        ui.tooltip(model.label(prediction.index),
                   fmt::format("Class {}. Click to explain it.", prediction.index));
    if (touch.hovered) offer_row(ui, table_of(frame.scene), rank);
    if (!touch.clicked) return;
    frame.selection.class_index = prediction.index;
    frame.commands.run("explain.class");
}

}  // namespace

void draw_predictions(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    Rect heading = area.cut_top(ui.px(14), ui.px(4));
    if (frame.scene.edits.changes_the_pass() &&
        ui.button("predictions.undo", heading.cut_right(ui.px(92)).inset(-ui.px(3)),
                  {"Undo changes", "Restore every weight and channel, and the input (U)"})) {
        frame.commands.run("edits.undo");
    }
    ui.heading(heading, "PREDICTIONS");
    if (const std::optional<std::string>& fault = frame.scene.output_fault) {
        ui.paragraph(area, fmt::format("Error: {}.", *fault), Font::Body, ui.colours.error);
        return;
    }
    if (frame.scene.top.empty()) {
        ui.text(area, "None: the pad is blank.", Font::Body, ui.colours.muted, Align::Centre);
        return;
    }
    // The rows' highlights reach into the padding, so that their text lines up with the heading.
    area = {area.left - ui.px(6), area.top, area.width + ui.px(12), area.height + ui.px(4)};
    const auto count = static_cast<int>(frame.scene.top.size());
    const float row_height =
        std::clamp(std::floor(area.height / std::max(count, 1)), ui.px(26), ui.px(40));
    ui.scrolling("classes", area, {area.width, row_height * count}, [&](Rect rest) {
        for (int rank = 0; rank < count; ++rank) {
            const Rect row = rest.cut_top(row_height);
            if (row.overlaps(area)) draw_row(frame, rank, row);
        }
    });
}

}  // namespace convscope::app
