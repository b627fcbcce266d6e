#include "app/widgets/ui.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "app/widgets/imgui_compat.hpp"
#include "app/widgets/ui_memory.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

constexpr ImGuiWindowFlags kFixed = ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove |
                                    ImGuiWindowFlags_NoScrollWithMouse |
                                    ImGuiWindowFlags_NoSavedSettings;

void place_next_window(const Rect& rect) {
    ImGui::SetNextWindowPos(to_imgui(rect.origin()));
    ImGui::SetNextWindowSize({rect.width, rect.height});
}

}  // namespace

Ui::Ui(const Painter& painter, Landmarks& landmarks, std::span<const std::string> keys,
       UiMemory& memory)
    : Painter(painter),
      landmarks_(landmarks),
      keys_(keys),
      memory_(memory),
      was_typing_(memory.is_typing),
      hides_keys_(std::exchange(memory.field_keeps_keys, false)) {}

void Ui::finish() {
    draw_copy_menu();
    std::erase_if(memory_.numbers,
                  [](const auto& entry) { return entry.second.frame != ImGui::GetFrameCount(); });
    memory_.is_typing = compat::is_typing() || !memory_.numbers.empty();
}

bool Ui::pressed(std::string_view key) const {
    return !hides_keys_ && std::ranges::count(keys_, key) > 0;
}

bool Ui::is_under_cursor(const Rect& rect) {
    return ImGui::IsMouseHoveringRect(to_imgui(rect.origin()), to_imgui(rect.end())) &&
           ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem);
}

void Ui::draw_guarded(const std::function<void(Rect)>& draw, const Rect& rect) try {
    draw(rect);
} catch (...) {
    fault_ = std::current_exception();
}

void Ui::panel(const char* id, const Rect& rect, const std::function<void(Rect)>& draw) {
    place_next_window(rect);
    mark(id, rect);
    ImGui::Begin(
        id, nullptr,
        kFixed | ImGuiWindowFlags_NoBringToFrontOnFocus | ImGuiWindowFlags_NoFocusOnAppearing);
    draw_guarded(draw, rect.inset(px(kPadding)));
    ImGui::End();
}

void Ui::dialog(const char* id, Point size_points, const std::function<void(Rect)>& draw) {
    const Point window = from_imgui(ImGui::GetIO().DisplaySize);
    const float width = std::min(px(size_points.x), window.x);
    const float height = std::min(px(size_points.y), window.y);
    const Rect rect{std::round((window.x - width) / 2), std::round((window.y - height) / 2), width,
                    height};
    if (!ImGui::IsPopupOpen(id)) ImGui::OpenPopup(id);
    place_next_window(rect);
    if (!ImGui::BeginPopupModal(id, nullptr, kFixed)) return;
    mark(id, rect);
    draw_guarded(draw, rect.inset(px(20)));
    draw_copy_menu();
    ImGui::EndPopup();
}

void Ui::scrolling(const std::string& id, const Rect& rect, Point content,
                   const std::function<void(Rect)>& draw) {
    const bool goes_down = content.y > rect.height;
    if (goes_down) content.x -= ImGui::GetStyle().ScrollbarSize;
    ImGui::SetCursorScreenPos(to_imgui(rect.origin()));
    ImGui::SetNextWindowContentSize(to_imgui(content));
    ImGui::PushStyleVar(ImGuiStyleVar_GrabMinSize, px(24));
    ImGui::BeginChild(id.c_str(), {rect.width, std::max(rect.height, 1.0F)}, {},
                      ImGuiWindowFlags_HorizontalScrollbar);
    ImGui::PopStyleVar();
    // Most mice have only the one wheel.
    if (const float wheel = ImGui::GetIO().MouseWheel;
        !goes_down && wheel != 0 && ImGui::IsWindowHovered()) {
        ImGui::SetScrollX(ImGui::GetScrollX() - wheel * px(80));
    }
    const Point origin = from_imgui(ImGui::GetCursorScreenPos());
    draw_guarded(draw, {origin.x, origin.y, content.x, content.y});
    ImGui::EndChild();
}

Touch Ui::area(const std::string& id, const Rect& rect, bool takes_right_button) {
    mark(id, rect);
    ImGui::SetCursorScreenPos(to_imgui(rect.origin()));
    const bool clicked = ImGui::InvisibleButton(
        id.c_str(), {std::max(rect.width, 1.0F), std::max(rect.height, 1.0F)},
        ImGuiButtonFlags_MouseButtonLeft |
            (takes_right_button ? ImGuiButtonFlags_MouseButtonRight : 0));
    return {ImGui::IsItemHovered(), clicked};
}

void Ui::sentence(const std::string& id, Rect& area, std::string_view words, Colour colour) {
    const std::vector<std::size_t> breaks = breaks_in(words, Font::Small, area.width);
    if (!breaks.empty()) {
        text(area.cut_top(px(18), -px(3)), trimmed(words.substr(0, breaks[0])), Font::Small,
             colour);
        words.remove_prefix(breaks[0]);
    }
    text_or_tip(id, area.cut_top(px(18)), words, Font::Small, colour);
}

void Ui::text_or_tip(const std::string& id, const Rect& rect, std::string_view words, Font font,
                     Colour colour) {
    text(rect, words, font, colour);
    if (text_width(words, font) > rect.width && area(id, rect).hovered) tooltip({}, words);
}

Touch Ui::row(const std::string& id, const Rect& rect, bool is_selected) {
    const Touch touch = area(id, rect);
    if ((is_selected && !is_figure()) || touch.hovered) {
        fill(rect, is_selected ? with_opacity(colours.accent, 0.16F) : colours.control, kRounding);
    }
    return touch;
}

bool Ui::button(const std::string& id, const Rect& rect, const Choice& choice, bool is_enabled) {
    if (is_figure()) return false;
    const Touch touch = area(id, rect);
    fill(rect, touch.hovered && is_enabled ? colours.hover : colours.control, kRounding);
    text(rect, choice.label, Font::Small, is_enabled ? colours.text : colours.faint, Align::Centre);
    if (touch.hovered && !choice.tip.empty()) tooltip({}, choice.tip);
    return touch.clicked && is_enabled;
}

bool Ui::main_button(const std::string& id, const Rect& rect, std::string_view label,
                     bool is_enabled) {
    if (!is_enabled || is_figure()) return button(id, rect, {label}, false);
    const Touch touch = area(id, rect);
    fill(rect, with_opacity(colours.accent, touch.hovered ? 0.85F : 1), kRounding);
    text(rect, label, Font::Caption, colours.on_accent, Align::Centre);
    return touch.clicked;
}

void Ui::checkbox(const std::string& id, Rect rect, std::string_view label, bool& is_ticked) {
    if (is_figure()) return;
    rect.width = std::min(rect.width, px(24) + text_width(label, Font::Body));
    mark(id, rect);
    const Colour empty = is_under_cursor(rect) ? colours.hover : colours.control;
    const Rect box = rect.cut_left(px(16)).fit(1);
    ImGui::SetCursorScreenPos(to_imgui(box.origin()));
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, ImVec2{});
    ImGui::PushStyleVar(ImGuiStyleVar_FrameRounding, px(4));
    for (const ImGuiCol slot : {ImGuiCol_FrameBg, ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive})
        ImGui::PushStyleColor(slot, is_ticked ? colours.accent : empty);
    ImGui::Checkbox(("##" + id).c_str(), &is_ticked);
    ImGui::PopStyleColor(3);
    ImGui::PopStyleVar(2);
    // ImGui would read its own label as an id.
    if (area(id + ".label", rect).clicked) is_ticked = !is_ticked;
    rect.cut_left(px(8));
    text(rect, label, Font::Body, colours.text);
}

int Ui::stepper(const std::string& id, Rect& row, std::string_view what, bool is_enabled) {
    const bool next = button(id + ".next", row.cut_right(row.height, px(4)),
                             {"→", "Next " + std::string(what)}, is_enabled);
    const bool previous = button(id + ".previous", row.cut_right(row.height, px(kGap)),
                                 {"←", "Previous " + std::string(what)}, is_enabled);
    return (next ? 1 : 0) - (previous ? 1 : 0);
}

float Ui::segment_width(const Segment& choice) const {
    return text_width(choice.label, Font::Small) + px(16);
}

float Ui::segments_width(std::span<const Segment> choices) const {
    float width = 0;
    for (const Segment& choice : choices) width += segment_width(choice);
    return width;
}

std::optional<int> Ui::clicked_segment(const std::string& id, Rect rect,
                                       std::span<const Segment> choices, int chosen) {
    if (is_figure()) return std::nullopt;
    fill(rect, colours.control, kRounding);
    std::optional<int> result;
    // Where room is short, each segment gives up some of its padding.
    const float squeeze =
        std::clamp(std::ceil((segments_width(choices) - rect.width) / std::ssize(choices) - 0.01F),
                   0.0F, px(12));
    for (int i = 0; i < std::ssize(choices); ++i) {
        const Rect segment = rect.cut_left(segment_width(choices[i]) - squeeze);
        const Touch touch = area(id + "." + std::string(choices[i].id), segment);
        if (i == chosen || touch.hovered) {
            fill(segment, i == chosen ? with_opacity(colours.accent, 0.2F) : colours.hover,
                 kRounding);
        }
        text(segment, choices[i].label, Font::Small, i == chosen ? colours.accent : colours.muted,
             Align::Centre);
        if (touch.hovered) tooltip({}, choices[i].tip);
        if (touch.clicked) result = i;
    }
    return result;
}

void Ui::tooltip(std::string_view title, std::string_view body) {
    const float widest = px(320);
    ImGui::BeginTooltip();
    for (const auto& [words, font] :
         {std::pair(title, Font::Strong), std::pair(body, Font::Small)}) {
        if (words.empty()) continue;
        const Point at = from_imgui(ImGui::GetCursorScreenPos());
        const bool is_aside = font == Font::Small && !title.empty();
        paragraph({at.x, at.y, widest, 0}, words, font, is_aside ? colours.muted : colours.text);
        ImGui::Dummy(to_imgui(paragraph_size(words, font, widest)));
    }
    mark_last_item("tooltip");
    ImGui::EndTooltip();
}

void Ui::mark_last_item(const std::string& id) {
    const ImVec2 origin = ImGui::GetItemRectMin();
    const ImVec2 size = ImGui::GetItemRectSize();
    mark(id, {origin.x, origin.y, size.x, size.y});
}

}  // namespace convscope::app
