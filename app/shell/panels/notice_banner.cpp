#include "app/shell/panels/notice_banner.hpp"

#include <algorithm>
#include <cmath>

namespace convscope::app {

void draw_notice(Frame& frame, const Rect& over) {
    const std::optional<Notice>& notice = frame.document.notice();
    if (!notice) return;
    if (frame.dialogs.open == Dialog::Settings) {
        // That sheet marks each guess, and shows other notices itself.
        if (notice->is_about_settings && notice->is_brief) frame.document.dismiss_notice();
        return;
    }
    Ui& ui = frame.ui;
    const float padding = ui.px(kPadding);
    const float button = ui.px(kControlHeight);
    const float wrap = std::min(over.width - 7 * padding - button, ui.px(640));
    const Point words = ui.paragraph_size(notice->text, Font::Body, wrap);
    const std::string offer =
        notice->is_about_settings ? "Preprocessing and labels…" : notice->offer;
    const float offer_width = ui.text_width(offer, Font::Caption) + 2 * padding;
    const float text_height = std::max(words.y, button);
    const float width = std::max(std::ceil(words.x), offer_width) + button + 3 * padding;
    // A passing word keeps off the controls that the user is at work with.
    const float top = notice->is_brief && offer.empty() ? ui.px(52) : over.top + ui.px(64);
    const Rect card{std::round(over.centre().x - width / 2), top, width,
                    text_height + 2 * padding + (offer.empty() ? 0 : button + ui.px(kGap))};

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
    ui.paragraph({card.left + padding, std::round(card.top + padding + (text_height - words.y) / 2),
                  wrap, 0},
                 notice->text, Font::Body, ui.colours.text);
    const Rect close{card.right() - padding - button, card.top + padding, button, button};
    const Rect offer_place{card.left + padding, card.bottom() - padding - button, offer_width,
                           button};
    const bool accepts = !offer.empty() && ui.main_button("notice.accept", offer_place, offer);
    if (accepts && notice->is_about_settings) frame.commands.run("model.settings");
    if (accepts && notice->accept) notice->accept();
    if (ui.button("notice.close", close, {"×", "Dismiss (Escape)"}) || accepts)
        frame.document.dismiss_notice();
    ImGui::End();
}

}  // namespace convscope::app
