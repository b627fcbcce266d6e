#include "app/shell/splitters.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

namespace convscope::app {

Rect Splitters::cut(Ui& ui, Rect& rest, const Panel& panel) {
    const float size = panel.chosen == 0
                           ? panel.usual
                           : std::clamp(ui.px(static_cast<float>(panel.chosen)), panel.least,
                                        std::max(panel.least, panel.most));
    constexpr std::array kCuts{&Rect::cut_left, &Rect::cut_right, &Rect::cut_top,
                               &Rect::cut_bottom};
    const auto cut = kCuts[static_cast<int>(panel.side)];
    const Rect place = (rest.*cut)(size, 0);
    steer(ui, (rest.*cut)(ui.px(kGap), 0), size, panel);
    return place;
}

void Splitters::steer(Ui& ui, const Rect& gap, float size, const Panel& panel) {
    ui.mark(fmt::format("border.{}", panel.id), gap);
    // A gap is in no ImGui window. One for each would cost every frame some time.
    const bool is_free = !ImGui::IsAnyItemActive() &&
                         !ImGui::IsWindowHovered(ImGuiHoveredFlags_AnyWindow) &&
                         !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup) &&
                         (ImGui::GetIO().ConfigFlags & ImGuiConfigFlags_NoMouse) == 0;
    const bool is_hovered =
        dragged_ == nullptr && is_free && gap.contains(from_imgui(ImGui::GetMousePos()));
    if (is_hovered && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) {
        panel.chosen = 0;
    } else if (is_hovered && ImGui::IsMouseClicked(ImGuiMouseButton_Left)) {
        dragged_ = &panel.chosen;
        size_at_press_ = size;
    }
    if (!ImGui::IsMouseDown(ImGuiMouseButton_Left)) dragged_ = nullptr;
    const bool is_dragged = dragged_ == &panel.chosen;
    if (!is_hovered && !is_dragged) return;

    const bool is_upright = panel.side == Side::Left || panel.side == Side::Right;
    ImGui::SetMouseCursor(is_upright ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
    const Rect line = gap.inset(ui.px(3));
    ImGui::GetBackgroundDrawList()->AddRectFilled(to_imgui(line.origin()), to_imgui(line.end()),
                                                  ui.colours.accent);
    if (!is_dragged || !ImGui::IsMouseDragging(ImGuiMouseButton_Left, 1)) return;
    const ImVec2 moved = ImGui::GetMouseDragDelta(ImGuiMouseButton_Left, 1);
    const float sign = panel.side == Side::Left || panel.side == Side::Above ? 1 : -1;
    const float wanted = std::clamp(size_at_press_ + sign * (is_upright ? moved.x : moved.y),
                                    panel.least, std::max(panel.least, panel.most));
    panel.chosen = static_cast<int>(std::lround(wanted * 1000 / ui.px(1000)));
}

}  // namespace convscope::app
