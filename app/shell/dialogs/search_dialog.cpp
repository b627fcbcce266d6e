#include "app/shell/dialogs/search_dialog.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace convscope::app {
namespace {

SearchHit::Kind preferred_by(Dialog dialog) {
    if (dialog == Dialog::FindClass) return SearchHit::Kind::Class;
    return dialog == Dialog::FindLayer ? SearchHit::Kind::Layer : SearchHit::Kind::Command;
}

void draw_hit(Ui& ui, Rect row, const SearchHit& hit) {
    constexpr std::array<std::string_view, 3> kKinds{"Command", "Layer", "Class"};
    const std::array colours{ui.colours.muted, ui.colours.conv, ui.colours.dense};
    const auto kind = static_cast<int>(hit.kind);
    row.cut_left(ui.px(kGap));
    row.cut_right(ui.px(kGap));
    ui.text(row.cut_left(ui.px(72)), kKinds[kind], Font::Small, colours[kind]);
    row.cut_left(ui.text(row, hit.name, Font::Body, ui.colours.text), ui.px(kPadding));
    if (row.width > ui.px(40))
        ui.text(row, hit.detail, Font::Small, ui.colours.muted, Align::Right);
}

void go_to(Frame& frame, const SearchHit& hit) {
    frame.dialogs.open = Dialog::None;
    if (hit.kind == SearchHit::Kind::Layer) return frame.selection.select_layer(hit.index);
    if (hit.kind == SearchHit::Kind::Command)
        return frame.commands.run(frame.commands.all()[hit.index].id);
    frame.selection.class_index = hit.index;
    frame.commands.run("explain.class");
}

}  // namespace

void SearchDialog::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    ui.text(area.cut_top(ui.px(24), ui.px(kPadding)), "Search", Font::Title, ui.colours.text);
    const bool entered = ui.text_field(area.cut_top(ImGui::GetFrameHeight(), ui.px(kGap)),
                                       "A layer, a class or a command", typed_, !has_focus_);
    has_focus_ = !entered;
    Rect buttons = area.cut_bottom(ui.px(28), ui.px(kPadding));
    if (ui.button("dialog.cancel", buttons.cut_right(ui.px(84)), {"Cancel"})) {
        frame.dialogs.open = Dialog::None;
        return;
    }

    const bool is_new = searched_ != typed_ || searched_in_.lock() != frame.scene.as_stored;
    if (is_new)
        hits_ = search(frame.scene, frame.commands, typed_, preferred_by(frame.dialogs.open));
    searched_ = typed_;
    searched_in_ = frame.scene.as_stored;
    const auto count = static_cast<int>(hits_.size());
    if (count == 0) {
        ui.text(area, "Nothing has this in its name.", Font::Body, ui.colours.muted, Align::Centre);
        return;
    }
    const int step = ui.arrow_step();
    highlighted_ = is_new ? 0 : std::clamp(highlighted_ + step, 0, count - 1);
    std::optional<int> chosen = entered ? std::optional(highlighted_) : std::nullopt;
    const float row_height = ui.px(26);
    ui.scrolling("matches", area, {area.width, row_height * count}, [&](Rect rest) {
        if (step != 0 || is_new)
            ImGui::SetScrollY(std::max(row_height * highlighted_ - area.height / 2, 0.0F));
        for (int i = 0; i < count; ++i) {
            const Rect row = rest.cut_top(row_height);
            if (!row.overlaps(area)) continue;
            if (ui.row(fmt::format("match.{}", i), row, i == highlighted_).clicked) chosen = i;
            draw_hit(ui, row, hits_[i]);
        }
    });
    if (chosen) go_to(frame, hits_[*chosen]);
}

}  // namespace convscope::app
