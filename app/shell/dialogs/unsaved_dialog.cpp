#include "app/shell/dialogs/unsaved_dialog.hpp"

#include <fmt/core.h>

namespace convscope::app {
namespace {

constexpr float kWorkHeight = 58;
constexpr float kComplaintHeight = 48;

/// Returns whether its own button was clicked.
bool draw_work(Frame& frame, const Rect& card, const UnsavedWork& work, bool has_button) {
    Ui& ui = frame.ui;
    const std::string id = fmt::format("unsaved.{}", work.id);
    ui.outline(card, ui.colours.line, 1, kRounding);
    ui.mark(id, card);
    Rect rest = card.inset(ui.px(10));
    rest.cut_left(ui.px(4));
    const bool is_clicked =
        has_button &&
        ui.button(id + ".save", rest.cut_right(ui.px(64), ui.px(kGap)).fit(64.0F / 26),
                  {"Save…", work.saved_as});
    ui.text(rest.cut_top(ui.px(20)), work.title, Font::Strong, ui.colours.text);
    ui.text(rest, work.describe(), Font::Small, ui.colours.muted);
    return is_clicked;
}

}  // namespace

Point unsaved_dialog_size(const Safeguard& safeguard) {
    return {460, 120 + std::ssize(safeguard.unsaved()) * (kWorkHeight + kGap) +
                     (safeguard.complaint().empty() ? 0 : kComplaintHeight)};
}

void draw_unsaved_dialog(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    Safeguard& safeguard = frame.safeguard;
    const std::vector<const UnsavedWork*> unsaved = safeguard.unsaved();
    if (unsaved.empty()) return safeguard.discard();  // A save that was under way has ended.
    const bool has_several = unsaved.size() > 1;
    ui.text(area.cut_top(ui.px(24), ui.px(16)),
            fmt::format("Save before {}?", safeguard.occasion()), Font::Title, ui.colours.text);
    for (const UnsavedWork* work : unsaved) {
        if (draw_work(frame, area.cut_top(ui.px(kWorkHeight), ui.px(kGap)), *work, has_several))
            safeguard.save(*work);
    }
    Rect buttons = area.cut_bottom(ui.px(28), ui.px(kGap));
    {
        const Clip clip(area);
        ui.paragraph(area, safeguard.complaint(), Font::Small, ui.colours.error);
    }
    const float width = ui.px(92);
    if (ui.main_button("unsaved.save", buttons.cut_right(width, ui.px(kGap)), "Save…") ||
        ui.pressed("Enter"))
        safeguard.save(*unsaved.front());
    if (ui.button("dialog.cancel", buttons.cut_right(width), {"Cancel", "Change nothing (Escape)"}))
        frame.dialogs.open = Dialog::None;
    if (ui.button("unsaved.discard", buttons.cut_left(width),
                  {has_several ? "Discard all" : "Discard", "Go on without saving (Ctrl+D)"}) ||
        ui.pressed("Ctrl+D"))
        safeguard.discard();
}

}  // namespace convscope::app
