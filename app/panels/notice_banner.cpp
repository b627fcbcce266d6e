#include "app/panels/notice_banner.hpp"

#include <algorithm>
#include <cmath>

namespace convscope::app {

void draw_notice(Frame& frame, const Rect& over) {
    const std::optional<Notice>& notice = frame.workspace.session.notice();
    if (!notice) return;
    Ui& ui = frame.ui;
    const float padding = ui.px(kPadding);
    const float button = ui.px(kControlHeight);
    const float wrap = std::min(over.width - 7 * padding - button, ui.px(640));
    const Point words = ui.paragraph_size(notice->text, Font::Body, wrap);
    const float width = std::ceil(words.x) + button + 3 * padding;
    const Rect card{std::round(over.centre().x - width / 2), over.top + ui.px(64), width,
                    std::max(words.y, button) + 2 * padding};

    ImGui::SetNextWindowPos(to_imgui(card.origin()));
    ImGui::SetNextWindowSize({card.width, card.height});
    ImGui::PushStyleColor(ImGuiCol_Border, notice->is_error ? ui.colours.error : ui.colours.accent);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, std::max(ui.px(1.5F), 1.0F));
    ImGui::Begin("notice", nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove |
                     ImGuiWindowFlags_NoFocusOnAppearing);
    ImGui::PopStyleVar();
    ImGui::PopStyleColor();
    ui.mark("notice", card);
    ui.paragraph({card.left + padding, std::round(card.centre().y - words.y / 2), wrap, 0},
                 notice->text, Font::Body, ui.colours.text);
    const Rect close{card.right() - padding - button, card.top + padding, button, button};
    if (ui.button("notice.close", close, {"×", "Dismiss (Escape)"}))
        frame.workspace.session.dismiss_notice();
    ImGui::End();
}

}  // namespace convscope::app
