// Where ImGui's text box cannot wrap, it is given the text with soft line breaks. They are taken
// out before a key acts on the text and put back before it is drawn, so that neither the text, the
// clipboard nor undo ever holds one.
#include <algorithm>
#include <ranges>

#include <imgui_stdlib.h>

#include "app/widgets/imgui_compat.hpp"
#include "app/widgets/line_breaks.hpp"
#include "app/widgets/ui.hpp"
#include "app/widgets/ui_memory.hpp"

namespace convscope::app {
namespace {

/// Where the breaks lie in the wrapped text, in characters.
std::vector<int> places_of(std::span<const std::size_t> breaks, std::string_view text) {
    const char* const start = std::to_address(text.begin());
    std::vector<int> places;
    places.reserve(breaks.size());
    for (const std::size_t offset : breaks) {
        places.push_back(ImTextCountCharsFromUtf8(start, start + offset) +
                         static_cast<int>(places.size()));
    }
    return places;
}

void insert_breaks(ImGuiInputTextCallbackData& box, std::span<const std::size_t> breaks) {
    const auto moved = [breaks](int offset) {
        const auto after = std::ranges::upper_bound(breaks, static_cast<std::size_t>(offset));
        return offset + static_cast<int>(after - breaks.begin());
    };
    const int cursor = moved(box.CursorPos);
    const int start = moved(box.SelectionStart);
    const int end = moved(box.SelectionEnd);
    for (const std::size_t offset : std::views::reverse(breaks))
        box.InsertChars(static_cast<int>(offset), "\n");
    box.CursorPos = cursor;
    box.SelectionStart = start;
    box.SelectionEnd = end;
}

using AfterKeys = std::function<void(ImGuiInputTextCallbackData&)>;

int call_after_keys(ImGuiInputTextCallbackData* box) {
    (*static_cast<AfterKeys*>(box->UserData))(*box);
    return 0;
}

}  // namespace

bool Ui::text_box(const std::string& id, const Rect& rect, const char* hint, std::string& text,
                  bool takes_focus) {
    const ImGuiStyle& style = ImGui::GetStyle();
    const Point padding = from_imgui(style.FramePadding);
    const float width = rect.width - 2 * padding.x - style.ScrollbarSize;
    const auto wrap = [&] {
        return compat::kCanUnwrap ? breaks_in(text, Font::Body, width) : std::vector<std::size_t>{};
    };
    const std::string label = "##" + id;
    const bool was_active = ImGui::GetActiveID() == ImGui::GetID(label.c_str());
    const std::vector<std::size_t> breaks = wrap();
    const std::vector<int> places = places_of(breaks, text);
    // The breaks also move when the width changes, or when new glyphs have been loaded.
    const bool unwraps = was_active && (compat::keys_touch_text() || places != memory_.soft_breaks);
    for (auto place = memory_.soft_breaks.rbegin(); unwraps && place != memory_.soft_breaks.rend();
         ++place)
        compat::remove_break(*place);

    const std::string before = text;
    std::string shown = with_breaks(text, breaks);
    AfterKeys after_keys = [&](ImGuiInputTextCallbackData& box) {
        if (compat::kCanUnwrap && !unwraps) return;
        text.assign(box.Buf, box.BufTextLen);
        const std::vector<std::size_t> now = wrap();
        insert_breaks(box, now);
        memory_.soft_breaks = places_of(now, text);
    };

    // The box is a window of its own, which would cover the hint.
    mark(id, rect);
    fill(rect, colours.control, kRounding);
    if (text.empty())
        paragraph({rect.left + padding.x, rect.top + padding.y, width, 0}, hint, Font::Body,
                  colours.faint);
    ImGui::SetCursorScreenPos(to_imgui(rect.origin()));
    ImGui::PushStyleColor(ImGuiCol_FrameBg, Colour{0});
    if (takes_focus) ImGui::SetKeyboardFocusHere();
    // Escape would go back to the text as it was, so the callback is not heeded then.
    const bool leaves = std::ranges::count(keys_, "Escape") > 0;
    ImGui::InputTextMultiline(label.c_str(), &shown, {rect.width, rect.height},
                              compat::kWordWrap | (leaves ? 0 : ImGuiInputTextFlags_CallbackAlways),
                              call_after_keys, &after_keys);
    ImGui::PopStyleColor();
    load_glyphs(text);

    if (ImGui::GetActiveID() == ImGui::GetID(label.c_str())) {
        if (!was_active) memory_.soft_breaks = places;
        memory_.field_keeps_keys = true;
        outline(rect, colours.accent, 1, kRounding);
    }
    return text != before;
}

}  // namespace convscope::app
