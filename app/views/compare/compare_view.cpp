#include "app/views/compare/compare_view.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/core/commands.hpp"
#include "app/core/format.hpp"
#include "app/widgets/network/map_details.hpp"

namespace convscope::app {
namespace {

constexpr int kPercentStep = 5;

void draw_controls(Frame& frame, Rect& row) {
    Ui& ui = frame.ui;
    Workspace& workspace = frame.workspace;
    const Edits edits = workspace.document.edits();
    const Choice pin = edits.pinned
                           ? Choice{"Unpin", "Stop comparing with the pinned input (P)"}
                           : Choice{"Pin this input", "Then open another to compare with it (P)"};
    if (ui.button("compare.pin", row.cut_left(ui.px(100), ui.px(kGap)), pin)) press(workspace, "P");

    const auto steps = static_cast<int>(std::lround(workspace.strength() * 100 / kPercentStep));
    const std::string label =
        fmt::format("{} at {}%", channel_title(frame.scene, workspace.layer(), workspace.channel()),
                    steps * kPercentStep);
    const int chosen =
        ui.slider("strength", row.cut_left(ui.px(190), ui.px(kGap)), label, steps, 0,
                  static_cast<int>(Workspace::kLargestStrength * 100 / kPercentStep));
    if (chosen != steps) workspace.set_strength(chosen * kPercentStep / 100.0F);
    if (ui.button("compare.undo", row.cut_left(ui.px(76), ui.px(kGap)),
                  {"Undo all", "Restore every channel, and uncover the input (U)"},
                  edits.changes_the_pass())) {
        press(workspace, "U");
    }
}

}  // namespace

void CompareView::refresh(const Frame& frame) {
    const Workspace& workspace = frame.workspace;
    const auto wanted = std::tuple(workspace.layer(), workspace.channel(), workspace.settings.theme,
                                   workspace.settings.palette);
    if (scene_.lock() == workspace.document.scene() && made_for_ == wanted) return;
    comparison_ = std::make_shared<Comparison>(
        compare_layer(frame.scene, workspace.layer(), workspace.channel(), workspace.settings));
    scene_ = workspace.document.scene();
    made_for_ = wanted;
}

void CompareView::draw(Frame& frame, Rect area, TileGrid& grid) {
    Ui& ui = frame.ui;
    Rect controls = area.cut_bottom(ui.px(kControlHeight), ui.px(kGap));
    draw_controls(frame, controls);
    if (!frame.scene.other) {
        ui.text(
            area,
            "Pin this input and open another, change a channel's strength, or drag over the input.",
            Font::Body, ui.colours.muted, Align::Centre);
        return;
    }
    refresh(frame);
    draw_colour_bar(ui, controls, comparison_->scale);
    const bool has_sheet = !comparison_->sheet.samples.empty();
    const float row_height = std::min(area.height * 0.42F, area.width / 5 + ui.px(20));
    pictures_.draw(ui, has_sheet ? area.cut_top(std::round(row_height), ui.px(4)) : area,
                   comparison_, comparison_->pictures);
    if (!has_sheet) return;
    const MapLayout layout = frame.workspace.layout();
    const GLuint sheet =
        sheet_.get(comparison_, {}, Sampling::Sharp, [&] { return comparison_->sheet; });
    if (const auto hovered =
            grid.draw_sheet(frame, area, {layout.channels, layout.width, layout.height}, sheet,
                            comparison_->sheet_columns)) {
        ui.tooltip(fmt::format("Channel {}", *hovered),
                   "Orange is higher than in the other pass, blue lower.");
    }
}

}  // namespace convscope::app
