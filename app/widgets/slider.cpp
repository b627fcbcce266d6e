#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/widgets/ui.hpp"
#include "app/widgets/ui_memory.hpp"

namespace convscope::app {
namespace {

constexpr std::string_view kHowToType = "Double-click or Ctrl+click to type a number.";

/// How far along the slider a value lies, from 0 to 1.
float share_of(float value, const SliderRange& range) {
    if (const std::span<const float> notches = range.notches; notches.size() > 1) {
        const auto above = std::lower_bound(notches.begin() + 1, notches.end() - 1, value);
        const float part = std::clamp((value - above[-1]) / (*above - above[-1]), 0.0F, 1.0F);
        return (static_cast<float>(above - notches.begin() - 1) + part) / (notches.size() - 1);
    }
    if (range.high <= range.low) return 0;
    value = std::clamp(value, range.low, range.high);
    return range.is_logarithmic ? std::log(value / range.low) / std::log(range.high / range.low)
                                : (value - range.low) / (range.high - range.low);
}

float value_at(float share, const SliderRange& range) {
    if (!range.notches.empty())
        return range.notches[std::lround(share * (range.notches.size() - 1))];
    double value = std::lerp(range.low, range.high, share);
    double step = range.step;
    if (range.is_logarithmic) {
        value = range.low * std::pow(range.high / range.low, share);
        // Two significant digits are all that a hand can aim at.
        if (step == 0) step = std::pow(10, std::floor(std::log10(value)) - 1);
    }
    if (step > 0) value = std::round(value / step) * step + 0.0;
    return std::clamp(static_cast<float>(value), range.low, std::max(range.low, range.high));
}

void draw_bar(const Ui& ui, const Rect& rect, float value, const SliderRange& range) {
    // The bar grows from zero, wherever that lies.
    const auto [from, to] = std::minmax({share_of(0, range), share_of(value, range)});
    const float filled = std::max(rect.width * (to - from), ui.px(kRounding));
    const float left = std::min(rect.width * from, rect.width - filled);
    // At zero only a notch shows, which does not cross the label.
    const float height = from == to ? ui.px(4) : rect.height;
    ui.fill({rect.left + left, rect.bottom() - height, filled, height},
            with_opacity(ui.colours.accent, from == to ? 0.6F : 0.3F), kRounding);
}

}  // namespace

float Ui::slider(const std::string& id, const Rect& rect, const Choice& words, float value,
                 const SliderRange& range) {
    if (is_figure()) return value;
    const ImGuiID key = ImGui::GetID(id.c_str());
    bool starts_typing = false;
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Left) && is_under_cursor(rect) && !is_editing(id)) {
        const bool is_second =
            ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left) && memory_.slider == key;
        starts_typing = is_second || ImGui::GetIO().KeyCtrl;
        // The first click of the two has moved the slider, which was not meant.
        if (is_second) value = memory_.value_before_press;
        memory_.slider = key;
        memory_.value_before_press = value;
    }
    // ImGui's own field would apply each digit as it is typed, and takes no decimal comma.
    if (starts_typing || is_editing(id)) {
        const std::optional<float> typed = number_field(id, rect, value, starts_typing);
        const float most = std::max({range.low, range.high, range.most.value_or(range.high)});
        return typed && typed != value ? std::clamp(*typed, range.low, most) : value;
    }

    mark(id, rect);
    ImGui::SetCursorScreenPos(to_imgui(rect.origin()));
    ImGui::SetNextItemWidth(std::max(rect.width, 1.0F));
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding,
                        ImVec2{0, (rect.height - ImGui::GetFontSize()) / 2});
    float share = share_of(value, range);
    if (ImGui::SliderFloat(("##slider." + id).c_str(), &share, 0, 1, "",
                           ImGuiSliderFlags_NoInput | ImGuiSliderFlags_NoRoundToFormat))
        value = value_at(share, range);
    ImGui::PopStyleVar();
    draw_bar(*this, rect, value, range);
    text(rect, words.label, Font::Small, colours.text, Align::Centre);
    if (ImGui::IsItemHovered() && !ImGui::IsItemActive()) {
        offer_copy(fmt::format("{:g}", value));
        const bool is_cut = text_width(words.label, Font::Small) > rect.width;
        tooltip(is_cut ? words.label : "",
                fmt::format("{}{}{}", words.tip, words.tip.empty() ? "" : "\n", kHowToType));
    }
    return value;
}

int Ui::slider(const std::string& id, const Rect& rect, std::string_view label, int value, int low,
               int high, std::optional<int> most_typed) {
    const SliderRange range{.low = static_cast<float>(low),
                            .high = static_cast<float>(high),
                            .step = 1,
                            .most = most_typed};
    return static_cast<int>(
        std::lround(slider(id, rect, {label}, static_cast<float>(value), range)));
}

}  // namespace convscope::app
