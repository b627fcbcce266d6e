#include "app/views/compare/compare_view.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/colour_bar.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/picture_row.hpp"

namespace convscope::app {
namespace {

constexpr float kPercentStep = 5;

void draw_controls(Frame& frame, Rect& row) {
    Ui& ui = frame.ui;
    const Edits edits = frame.document.edits();
    const Choice pin = edits.pinned
                           ? Choice{"Unpin", "Stop comparing with the pinned input (P)"}
                           : Choice{"Pin this input", "Then open another to compare with it (P)"};
    if (ui.button("compare.pin", row.cut_left(ui.px(100), ui.px(kGap)), pin))
        frame.commands.run("input.pin");

    const float percent = 100 * frame.selection.strength();
    const std::string label = fmt::format(
        "{} at {:.4g}%",
        channel_title(frame.scene, frame.selection.layer(), frame.selection.channel()), percent);
    const float chosen =
        ui.slider("strength", row.cut_left(ui.px(190), ui.px(kGap)),
                  {label, "Scale this channel's values, and see the later layers follow."}, percent,
                  {0, 100 * Selection::kLargestStrength, kPercentStep});
    if (chosen != percent) frame.selection.set_strength(chosen / 100);
    if (ui.button("compare.undo", row.cut_left(ui.px(76), ui.px(kGap)),
                  {"Undo all", "Restore every channel, and uncover the input (U)"},
                  edits.changes_the_pass())) {
        frame.commands.run("edits.undo");
    }
}

}  // namespace

void CompareView::refresh(const Frame& frame) {
    const auto wanted =
        std::tuple(frame.selection.layer(), frame.selection.channel(), frame.settings.theme,
                   frame.settings.palette, frame.selection.depth);
    if (scene_.lock() == frame.document.scene() && made_for_ == wanted) return;
    comparison_ = std::make_shared<Comparison>(
        compare_layer(frame.scene, frame.selection.layer(), frame.selection.channel(),
                      frame.settings, frame.selection.depth));
    scene_ = frame.document.scene();
    made_for_ = wanted;
}

void CompareView::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    draw_layer_sentence(
        frame, area,
        fmt::format("The other pass, this one, and their difference{}.",
                    frame.selection.layout().is_vector() ? "" : "; below, that of every channel"));
    if (!require_drawable_layer(frame, area)) return;
    Rect controls = cut_control_row(ui, area);
    draw_controls(frame, controls);
    if (!frame.scene.other) {
        return draw_message(ui, area,
                            "Pin this input and open another, change a channel's strength, or drag "
                            "over the input.");
    }
    refresh(frame);
    draw_colour_bar(ui, controls, comparison_->scale);
    const bool has_sheet = !comparison_->sheet.samples.empty();
    const float row_height = std::min(area.height * 0.42F, area.width / 5 + ui.px(20));
    draw_picture_row(ui, frame.textures,
                     has_sheet ? area.cut_top(std::round(row_height), ui.px(4)) : area, comparison_,
                     comparison_->pictures);
    if (!has_sheet) return;
    const MapLayout layout = frame.selection.layout();
    const GLuint sheet = frame.textures["compare.sheet"].get(comparison_, {}, Sampling::Sharp,
                                                             [&] { return comparison_->sheet; });
    if (const auto hovered =
            grid_.draw_sheet(frame, area, {layout.channels, layout.width, layout.height}, sheet,
                             comparison_->sheet_columns, true)) {
        ui.tooltip(fmt::format("Channel {}", *hovered),
                   "Orange is higher than in the other pass, blue lower.");
    }
}

template <>
ViewType describe_view<struct CompareTag>() {
    return {.id = "compare",
            .heading = Heading::Prediction,
            .title = "Compare",
            .menu_label = "Comparison",
            .key = "5",
            .tip = "Against another input, or with channels ablated",
            .make = make_view<CompareView>};
}

}  // namespace convscope::app
