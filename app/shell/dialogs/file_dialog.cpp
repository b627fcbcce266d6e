#include "app/shell/dialogs/file_dialog.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace convscope::app {
namespace {

constexpr float kEntryHeight = 26;

std::string_view action_of(const FileBrowser& browser) {
    if (browser.is_confirming()) return "Replace";
    if (browser.is_saving()) return "Save";
    return browser.typed.empty() && browser.takes_folders() ? "Open this folder" : "Open";
}

void draw_icon(Ui& ui, const Rect& area, bool is_folder) {
    const Point middle = area.centre();
    if (!is_folder) {
        ui.outline({middle.x - ui.px(4), middle.y - ui.px(5), ui.px(8), ui.px(10)},
                   ui.colours.muted, 1, 1);
        return;
    }
    ui.fill({middle.x - ui.px(7), middle.y - ui.px(6), ui.px(7), ui.px(4)}, ui.colours.conv, 1);
    ui.fill({middle.x - ui.px(7), middle.y - ui.px(4), ui.px(14), ui.px(10)}, ui.colours.conv, 2);
}

}  // namespace

FileBrowser& FileDialog::browser_for(const Frame& frame) {
    if (browser_) return *browser_;
    ++field_id_;
    return browser_.emplace(frame.dialogs.file, last_folder_);
}

void FileDialog::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    FileBrowser& browser = browser_for(frame);
    ui.text(area.cut_top(ui.px(24), ui.px(4)), browser.request().title, Font::Title,
            ui.colours.text);
    ui.text(area.cut_top(ui.px(18), ui.px(kGap)), browser.folder().native(), Font::Small,
            ui.colours.muted);

    Rect buttons = area.cut_bottom(ui.px(28), ui.px(kPadding));
    const Rect field = area.cut_bottom(ImGui::GetFrameHeight(), ui.px(kPadding));
    bool goes_ahead = draw_entries(ui, area, browser);
    goes_ahead |= draw_field(ui, field, browser);
    const bool has_choice = !browser.typed.empty() || browser.takes_folders();
    goes_ahead |= ui.main_button("dialog.accept", buttons.cut_right(ui.px(124), ui.px(kGap)),
                                 action_of(browser), has_choice);
    if (ui.button("dialog.cancel", buttons.cut_right(ui.px(84), ui.px(kGap)), {"Cancel"}))
        frame.dialogs.open = Dialog::None;
    ui.text(buttons, browser.complaint(), Font::Small, ui.colours.error);

    if (!goes_ahead || !has_choice) return;
    ++field_id_;
    if (const std::optional<Path> path = browser.accept()) {
        last_folder_ = browser.folder();
        frame.dialogs.open = Dialog::None;
        browser.request().act(*path);
    }
}

bool FileDialog::draw_entries(Ui& ui, const Rect& area, FileBrowser& browser) {
    const float row_height = ui.px(kEntryHeight);
    const auto count = static_cast<int>(browser.entries().size());
    const int step = ui.arrow_step();
    if (step != 0) {
        browser.highlight(browser.highlighted().value_or(-1) + step);
        ++field_id_;
    }
    bool goes_ahead = false;
    ui.outline(area, ui.colours.line, 1, kRounding);
    // The folder is part of the id, so that each one starts scrolled to its top.
    const std::string id = fmt::format("entries.{}", std::filesystem::hash_value(browser.folder()));
    ui.scrolling(
        id, area.inset(ui.px(3)), {area.width - ui.px(6), row_height * count}, [&](Rect rest) {
            if (step != 0)
                ImGui::SetScrollY(row_height * browser.highlighted().value_or(0) - area.height / 2);
            for (int i = 0; i < count; ++i) {
                Rect row = rest.cut_top(row_height);
                if (!row.overlaps(area)) continue;
                const Touch touch =
                    ui.row(fmt::format("entry.{}", i), row, browser.highlighted() == i);
                draw_icon(ui, row.cut_left(ui.px(30)), browser.entries()[i].is_folder);
                ui.text(row, browser.entries()[i].name, Font::Body, ui.colours.text);
                if (touch.hovered && ImGui::IsMouseClicked(ImGuiMouseButton_Left)) {
                    browser.highlight(i);
                    ++field_id_;
                    // Replacing a file takes the button or Enter, never a stray double click.
                    goes_ahead = ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left) &&
                                 !browser.is_confirming();
                }
            }
        });
    return goes_ahead;
}

bool FileDialog::draw_field(Ui& ui, const Rect& area, FileBrowser& browser) {
    const bool takes_focus = focused_id_ != field_id_ && !ImGui::IsMouseDown(ImGuiMouseButton_Left);
    if (takes_focus) focused_id_ = field_id_;
    ImGui::PushID(field_id_);
    const bool entered =
        ui.text_field(area, "Type a name or a whole path", browser.typed, takes_focus);
    ImGui::PopID();
    if (entered) ++field_id_;
    // In the field a key that is held down repeats, and would agree to replace a file.
    has_new_enter_ |= ui.pressed("Enter");
    return entered && std::exchange(has_new_enter_, false);
}

}  // namespace convscope::app
