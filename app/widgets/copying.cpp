// What the controls ask to have copied. The application fills the clipboard after the frame.
#include <algorithm>
#include <utility>

#include "app/widgets/ui.hpp"
#include "app/widgets/ui_memory.hpp"

namespace convscope::app {
namespace {

/// Without what is scrolled or zoomed out of the panel.
Rect visible_part(const Rect& rect) {
    const ImVec2 low = ImGui::GetWindowDrawList()->GetClipRectMin();
    const ImVec2 high = ImGui::GetWindowDrawList()->GetClipRectMax();
    return rect.intersection({low.x, low.y, high.x - low.x, high.y - low.y});
}

}  // namespace

bool Ui::wants_copy() const {
    return !was_typing_ && pressed("Ctrl+C");
}

void Ui::copy(std::string text, std::string what) {
    copied_ = Clipping{std::move(what), std::move(text)};
}

void Ui::copy_picture(const Rect& rect) {
    copied_ = Clipping{"picture", {}, rect};
}

void Ui::offer_copy(std::string_view text, std::string_view what) {
    if (wants_copy()) copy(std::string(text), std::string(what));
}

void Ui::offer_picture(const Rect& rect) {
    if (is_under_cursor(rect))
        offer_copy_menu([&] { return std::vector<Clipping>{{"picture", {}, rect}}; });
}

void Ui::offer_copy_menu(const std::function<std::vector<Clipping>()>& make) {
    const bool opens = ImGui::IsMouseReleased(ImGuiMouseButton_Right);
    if (!opens && !wants_copy()) return;
    std::vector<Clipping> clippings = make();
    if (clippings.empty()) return;
    for (Clipping& clipping : clippings) {
        if (clipping.picture) clipping.picture = visible_part(*clipping.picture);
    }
    if (opens) {
        memory_.menu = std::move(clippings);
        memory_.opens_menu = true;
    } else {
        copied_ = std::move(clippings.front());
    }
}

void Ui::draw_copy_menu() {
    // An open dialog has drawn it as its own; a second popup beside the dialog would close that.
    if (std::exchange(memory_.menu_frame, ImGui::GetFrameCount()) == ImGui::GetFrameCount()) return;
    if (memory_.menu.empty()) return;
    if (std::exchange(memory_.opens_menu, false)) ImGui::OpenPopup("copy");
    if (!ImGui::BeginPopup("copy")) return memory_.menu.clear();
    for (const Clipping& clipping : memory_.menu) {
        const bool is_first = &clipping == &memory_.menu.front();
        if (ImGui::MenuItem(("Copy " + clipping.what).c_str(), is_first ? "Ctrl+C" : nullptr) ||
            (is_first && wants_copy())) {
            copied_ = clipping;
            ImGui::CloseCurrentPopup();
        }
        mark_last_item("copy." + clipping.what);
    }
    if (pressed("Escape")) ImGui::CloseCurrentPopup();
    ImGui::EndPopup();
}

}  // namespace convscope::app
