// The controls that take one line of typing.
#include <algorithm>

#include <fmt/core.h>
#include <imgui_stdlib.h>

#include "app/widgets/typed_number.hpp"
#include "app/widgets/ui.hpp"
#include "app/widgets/ui_memory.hpp"

namespace convscope::app {
namespace {

/// ImGui hands over the focus a frame or two after it is asked to.
constexpr int kFramesToFocus = 4;

bool input_in(const std::string& id, const Rect& rect, float padding, const char* hint,
              std::string& text, bool takes_focus, bool selects_all) {
    ImGui::SetCursorScreenPos(to_imgui(rect.origin()));
    ImGui::SetNextItemWidth(std::max(rect.width, 1.0F));
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding,
                        ImVec2{padding, std::max(rect.height - ImGui::GetFontSize(), 0.0F) / 2});
    if (takes_focus) ImGui::SetKeyboardFocusHere();
    const bool entered =
        ImGui::InputTextWithHint(("##" + id).c_str(), hint, &text,
                                 ImGuiInputTextFlags_EnterReturnsTrue |
                                     (selects_all ? ImGuiInputTextFlags_AutoSelectAll : 0));
    ImGui::PopStyleVar();
    return entered;
}

}  // namespace

bool Ui::is_editing(const std::string& id) const {
    return memory_.numbers.contains(ImGui::GetID(id.c_str()));
}

std::optional<float> Ui::number_field(const std::string& id, const Rect& rect, float value,
                                      bool takes_focus) {
    const ImGuiID key = ImGui::GetID(id.c_str());
    auto earlier = memory_.numbers.extract(key);
    const std::string shown = fmt::format("{:g}", value);
    UiMemory::Number field = earlier
                                 ? earlier.mapped()
                                 : UiMemory::Number{shown, shown, takes_focus ? kFramesToFocus : 0};
    // The click that asked for the field must end first, or it would move the text's cursor.
    const bool is_held = ImGui::IsMouseDown(ImGuiMouseButton_Left);

    mark(id, rect);
    push_font(Font::Small);
    input_in(id, rect, std::min(px(6), rect.width / 12), "", field.text,
             field.frames_to_focus == kFramesToFocus && !is_held, true);
    ImGui::PopFont();
    load_glyphs(field.text, Font::Small);
    const bool is_active = ImGui::IsItemActive();
    if (is_active) field.frames_to_focus = 0;
    if (field.frames_to_focus > 0 && !is_held) --field.frames_to_focus;

    const std::optional<float> typed = parse_typed_number(field.text);
    if (is_active || field.frames_to_focus > 0) {
        outline(rect, typed ? colours.accent : colours.error, 1, kRounding);
        field.frame = ImGui::GetFrameCount();
        memory_.numbers[key] = field;
        memory_.field_keeps_keys = true;
        return std::nullopt;
    }
    if (ImGui::IsItemHovered()) offer_copy(fmt::format("{}", value));
    if (!earlier || !typed || std::ranges::count(keys_, "Escape") > 0) return std::nullopt;
    // The field shows fewer digits than the value has.
    return field.text == field.first_text ? value : *typed;
}

bool Ui::text_field(const std::string& id, const Rect& rect, const char* hint, std::string& text,
                    bool takes_focus, bool selects_all) {
    mark(id, rect);
    const bool entered = input_in(id, rect, px(10), hint, text, takes_focus, selects_all);
    load_glyphs(text.empty() ? std::string_view(hint) : text);
    return entered;
}

bool Ui::text_field(const Rect& rect, const char* hint, std::string& text, bool takes_focus,
                    bool selects_all) {
    return text_field("field", rect, hint, text, takes_focus, selects_all) ||
           (!was_typing_ && pressed("Enter"));
}

}  // namespace convscope::app
