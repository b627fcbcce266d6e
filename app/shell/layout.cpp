#include "app/shell/layout.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include <fmt/core.h>

#include "app/shell/dialogs/help_sheets.hpp"
#include "app/shell/dialogs/hub_dialog.hpp"
#include "app/shell/dialogs/unsaved_dialog.hpp"
#include "app/shell/lesson_card.hpp"
#include "app/shell/panels/menu_bar.hpp"
#include "app/shell/panels/notice_banner.hpp"
#include "app/shell/panels/status_bar.hpp"
#include "app/shell/panels/timing_panel.hpp"
#include "app/views/registry.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/table.hpp"

namespace convscope::app {
namespace {

using Side = Splitters::Side;

constexpr float kStatusHeight = 28;
constexpr float kLowestPredictions = 174;
constexpr float kRoomyColumn = 640;
constexpr float kPadColumn = 300;
constexpr float kNarrowestMiddle = 500;
constexpr float kLowestMiddle = 280;

/// Its share of a column that it has with the predictions.
float input_height(const Frame& frame, const Rect& column) {
    const Ui& ui = frame.ui;
    const float padding = 2 * ui.px(kPadding);
    const float wanted = InputPanel::height_with(frame, column.width - padding) + padding;
    const float rest = std::min(ui.px(kLowestPredictions), std::round(0.47F * column.height));
    return std::min(wanted, column.height - rest - ui.px(kGap));
}

/// From the right of `row`. A view that does not suit the model has no tab.
void draw_tabs(Frame& frame, Rect& row) {
    std::vector<Segment> tabs;
    std::deque<std::string> tips;
    int chosen = -1;
    for (const ViewType& type : view_types()) {
        if (type.heading != frame.view.heading || !type.is_offered_for(frame.scene.model()))
            continue;
        if (&type == &frame.view) chosen = static_cast<int>(tabs.size());
        tabs.push_back({type.id, type.title, tips.emplace_back(type.tip_with_key())});
    }
    Ui& ui = frame.ui;
    constexpr float kRoomForName = 64;
    const float width = std::min(ui.segments_width(tabs), row.width - ui.px(kRoomForName));
    if (const std::optional<int> clicked =
            ui.clicked_segment("view", row.cut_right(width, ui.px(kPadding)), tabs, chosen);
        clicked && clicked != chosen)
        frame.commands.run(fmt::format("view.{}", tabs[*clicked].id));
}

/// A line for each row, with tabs between its values.
std::string map_as_text(Selection& selection) {
    const auto& values = selection.chosen_values().values;
    const auto width = static_cast<std::size_t>(selection.layout().width);
    std::string text;
    for (std::size_t i = 0; i < values.size(); ++i)
        text += copied_number(values[i]) + ((i + 1) % width == 0 ? '\n' : '\t');
    return text;
}

}  // namespace

void Layout::draw(Frame& frame, const Atlas& atlas, double frame_seconds) {
    Ui& ui = frame.ui;
    const float gap = ui.px(kGap);
    const ImVec2 size = ImGui::GetIO().DisplaySize;
    // A tiling window manager may go below the smallest size; the layout is then cut off, not
    // crushed.
    Rect rest{gap, 0, std::max(size.x, ui.px(kLeastSize.x)) - 2 * gap,
              std::max(size.y, ui.px(kLeastSize.y))};
    rest.cut_top(draw_menu_bar(
        frame, {workspace_.recents, [this](const Path& path) { workspace_.open({&path, 1}); }}));

    const ViewSettings& settings = frame.settings;
    const Rect status = rest.cut_bottom(settings.is_presenting ? gap : ui.px(kStatusHeight));
    if (!settings.is_presenting) {
        ImGui::SetNextWindowBgAlpha(0);
        ui.panel("status", status, [&](const Rect& inside) {
            draw_status_bar(frame, {inside.left, status.top, inside.width, status.height}, atlas,
                            frame_seconds, workspace_.is_busy(), workspace_.shows_timings());
        });
    }
    if (workspace_.lesson_editor.is_on) {
        ui.panel("editor", rest.cut_bottom(ui.px(EditorCard::height(workspace_.lesson)), gap),
                 [&](Rect area) {
                     editor_.draw(frame, workspace_.lesson, workspace_.lesson_editor, area);
                 });
    } else if (workspace_.lesson.is_on()) {
        ui.panel("lesson",
                 rest.cut_bottom(lesson_card_height(frame, workspace_.lesson, rest.width), gap),
                 [&](Rect area) { draw_lesson_card(frame, workspace_.lesson, area); });
    }

    frame.selection.probe.reset();
    if (frame.scene.prompt) {
        ui.panel("prompt", rest, [&](Rect area) { prompt_.draw(frame, area); });
    } else if (!frame.view.shows_network) {
        ui.panel("layer", rest, [&](Rect area) { draw_middle(frame, area); });
    } else {
        rest = draw_model(frame, rest);
    }
    draw_notice(frame, rest);
    draw_dialog(frame);
    workspace_.history.is_held = ImGui::IsAnyItemActive() || workspace_.figure_export.is_running();
}

void Layout::draw_strip(Frame& frame, Rect& rest) {
    Ui& ui = frame.ui;
    const float names = workspace_.folds.modules().empty() ? 0 : ui.px(LayerStrip::kModuleRow + 2);
    const float usual =
        std::clamp(std::round(rest.width / 13), ui.px(100), ui.px(LayerStrip::kHeight));
    const float needed =
        workspace_.shown().view->least_height() + kControlHeight + 2 * kPadding + kGap + 2;
    if (rest.height - usual - names < ui.px(needed)) return;
    const Rect place = splitters_.cut(
        ui, rest,
        {"strip", Side::Above, frame.settings.panels.strip, usual + names, ui.px(80) + names,
         std::min(ui.px(240), rest.height - ui.px(kLowestMiddle))});
    ui.panel("strip", place, [&](Rect area) {
        strip_.draw(frame, area, workspace_.folds, workspace_.shows_timings());
    });
}

void Layout::draw_timings_below(Frame& frame, Rect& rest) {
    Ui& ui = frame.ui;
    const float usual = timing_panel_height(frame, rest.width);
    // Only the table has a use for more room.
    const Rect place =
        frame.settings.show_kernel_table
            ? splitters_.cut(ui, rest,
                             {"timings", Side::Below, frame.settings.panels.timings, usual,
                              std::min(usual, ui.px(130)), rest.height - ui.px(kLowestMiddle)})
            : rest.cut_bottom(usual, ui.px(kGap));
    ui.panel("timings", place, [&](Rect area) { draw_timings(frame, area); });
}

Rect Layout::draw_model(Frame& frame, Rect rest) {
    Ui& ui = frame.ui;
    PanelSizes& sizes = frame.settings.panels;
    draw_strip(frame, rest);
    const bool has_right = frame.view.shows_channel;
    // Where height is short and the input matters most, the predictions take the channel's place.
    const bool is_drawing = frame.document.live().is_drawing();
    const bool input_stands_alone =
        has_right && rest.height < ui.px(kRoomyColumn) &&
        (is_drawing ||
         (frame.settings.is_presenting && !frame.view.explains && !frame.view.needs_channel));
    const float right_width =
        input_stands_alone ? ui.px(InputPanel::kWidth - 40)
                           : std::clamp(std::round(rest.width * 0.21F), ui.px(280), ui.px(380));
    const float narrowest_right = std::min(right_width, ui.px(250));
    const float spare = rest.width - ui.px(kNarrowestMiddle);
    const Rect left = splitters_.cut(
        ui, rest,
        {"left", Side::Left, sizes.left, ui.px(is_drawing ? kPadColumn : InputPanel::kWidth),
         ui.px(210),
         std::min(ui.px(640),
                  spare - (has_right && sizes.right != 0 ? narrowest_right : right_width))});
    const Rect right =
        has_right ? splitters_.cut(ui, rest,
                                   {"right", Side::Right, sizes.right, right_width, narrowest_right,
                                    std::min(ui.px(720), rest.width - ui.px(kNarrowestMiddle))})
                  : Rect{};
    if (workspace_.shows_timings()) draw_timings_below(frame, rest);
    ui.panel("layer", rest, [&](Rect area) { draw_middle(frame, area); });
    if (has_right && !input_stands_alone) draw_subject(frame, right);
    // After the panels that set the probe, whose field the input shows.
    Rect below = left;
    const Rect above =
        input_stands_alone
            ? left
            : splitters_.cut(ui, below,
                             {"input", Side::Above, sizes.input, input_height(frame, left),
                              ui.px(160), left.height - ui.px(90)});
    ui.panel("input", above, [&](Rect area) { input_.draw(frame, area, workspace_.thumbnails); });
    ui.panel("predictions", input_stands_alone ? right : below,
             [&](Rect area) { output_.draw(frame, area); });
    return rest;
}

void Layout::draw_middle(Frame& frame, Rect area) {
    View& view = *workspace_.view(frame.view.id).view;
    const Rect whole = area.inset(-frame.ui.px(kGap));
    Rect row = area.cut_top(frame.ui.px(kControlHeight), frame.ui.px(2));
    draw_tabs(frame, row);
    frame.view.kind == ViewType::Kind::Tab ? draw_layer_title(frame, row)
                                           : view.draw_title(frame, row);
    view.draw(frame, area);
    const std::optional<Workspace::Copied> wanted = std::exchange(workspace_.to_copy, std::nullopt);
    if (wanted == Workspace::Copied::View) frame.ui.copy_picture(whole);
    if (wanted == Workspace::Copied::Map)
        frame.ui.copy(map_as_text(frame.selection), "feature map");
}

void Layout::draw_subject(Frame& frame, const Rect& place) {
    if (const std::optional<int> index = workspace_.shown().view->explained_class()) {
        frame.ui.panel("class", place, [&](Rect area) { class_.draw(frame, area, *index); });
    } else {
        frame.ui.panel("channel", place,
                       [&](Rect area) { channel_.draw(frame, area, workspace_.live_deconv); });
    }
}

void Layout::draw_dialog(Frame& frame) {
    Dialog& dialog = frame.dialogs.open;
    // What was typed is for one dialog, and for one model unless it is a file's name.
    const bool is_new_dialog = std::exchange(last_dialog_, dialog) != dialog;
    const std::string& model = frame.scene.model().name;
    if (std::exchange(last_model_, model) != model || is_new_dialog) {
        search_.reset();
        settings_.reset();
    }
    if (is_new_dialog) files_.reset();
    if (dialog == Dialog::None) return;
    const auto show = [&](Point size, const std::function<void(Frame&, Rect)>& draw) {
        frame.ui.dialog("dialog", size, [&](Rect area) {
            draw(frame, area);
            if (frame.ui.pressed("Escape")) dialog = Dialog::None;
            if (dialog != Dialog::None) return;
            last_dialog_ = dialog;
            ImGui::CloseCurrentPopup();
        });
    };
    if (dialog == Dialog::Keys) {
        show(kKeysSheetSize, draw_keys_sheet);
    } else if (dialog == Dialog::ModelCard) {
        show(kModelSheetSize, draw_model_sheet);
    } else if (dialog == Dialog::Unsaved) {
        show(unsaved_dialog_size(frame.safeguard), draw_unsaved_dialog);
    } else if (dialog == Dialog::Figure) {
        show(FigureDialog::kSize,
             [this](Frame& inner, Rect area) { figure_.draw(inner, workspace_, area); });
    } else if (dialog == Dialog::Exporting) {
        show(FigureDialog::kProgressSize, [this](Frame& inner, Rect area) {
            figure_.draw_progress(inner, workspace_.figure_export, area);
        });
    } else if (dialog == Dialog::Hub) {
        show(kHubDialogSize, [this](Frame& inner, Rect area) {
            draw_hub_dialog(inner, workspace_.downloader, area);
        });
    } else if (dialog == Dialog::Settings) {
        show(SettingsDialog::kSize,
             [this](Frame& inner, Rect area) { settings_.draw(inner, area); });
    } else if (dialog == Dialog::Search || dialog == Dialog::FindClass ||
               dialog == Dialog::FindLayer) {
        show(SearchDialog::kSize, [this](Frame& inner, Rect area) { search_.draw(inner, area); });
    } else {
        show(FileDialog::kSize, [this](Frame& inner, Rect area) { files_.draw(inner, area); });
    }
}

}  // namespace convscope::app
