#include <algorithm>
#include <array>

#include "app/widgets/ui.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {

std::optional<int> Ui::drop_down(const std::string& id, const Rect& rect, const Choice& words,
                                 std::span<const MenuEntry> entries) {
    if (is_figure()) return std::nullopt;
    const std::string popup = id + ".menu";
    if (button(id, rect, {"", words.tip})) ImGui::OpenPopup(popup.c_str());
    Rect inner = rect;
    inner.cut_left(px(kGap));
    const Point arrow = inner.cut_right(px(22)).centre();
    text(inner, words.label, Font::Small, colours.text);
    const std::array<ImVec2, 3> chevron{{{arrow.x - px(4), arrow.y - px(2)},
                                         {arrow.x, arrow.y + px(2)},
                                         {arrow.x + px(4), arrow.y - px(2)}}};
    ImGui::GetWindowDrawList()->AddPolyline(chevron.data(), chevron.size(), colours.muted, 0,
                                            px(1.5F));

    if (!ImGui::IsPopupOpen(popup.c_str())) return std::nullopt;
    const bool opens_upwards = rect.top > ImGui::GetIO().DisplaySize.y / 2;
    ImGui::SetNextWindowPos({rect.left, opens_upwards ? rect.top - px(2) : rect.bottom() + px(2)},
                            ImGuiCond_Always, {0, opens_upwards ? 1.0F : 0.0F});
    if (!ImGui::BeginPopup(popup.c_str())) return std::nullopt;
    std::optional<int> clicked;
    for (int i = 0; i < std::ssize(entries); ++i) {
        const MenuEntry& entry = entries[i];
        const Point corner{ImGui::GetCursorScreenPos().x + (entry.is_indented ? px(14) : 0),
                           ImGui::GetCursorScreenPos().y};
        const std::string label = printable(entry.label);
        const float width = std::max(ImGui::CalcTextSize(label.c_str()).x + px(28), px(170));
        ImGui::PushID(i);
        if (ImGui::Selectable("##entry", entry.is_chosen, ImGuiSelectableFlags_SpanAllColumns,
                              {width, 0}))
            clicked = i;
        ImGui::PopID();
        mark_last_item(entry.id);
        // A label may be the user's text, in which "##" would end an item's.
        ImGui::GetWindowDrawList()->AddText(
            {corner.x, corner.y}, entry.is_chosen ? colours.accent : colours.text, label.c_str());
        if (ImGui::IsItemHovered() && !entry.tip.empty()) tooltip({}, entry.tip);
    }
    if (pressed("Escape")) ImGui::CloseCurrentPopup();
    ImGui::EndPopup();
    return clicked;
}

}  // namespace convscope::app
