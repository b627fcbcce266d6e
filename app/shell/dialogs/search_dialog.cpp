#include "app/shell/dialogs/search_dialog.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/text.hpp"
#include "engine/graph/description.hpp"
#include "engine/render/figure.hpp"

namespace convscope::app {
namespace {

std::string entry_name(const Frame& frame, int index) {
    if (frame.dialogs.open == Dialog::FindClass) return class_name(frame.scene.model(), index);
    const Scene& scene = frame.scene;
    const std::string entry =
        fmt::format("{} · {}", scene.label(index), operator_title(scene.graph(), index));
    return scene.label(index) == scene.name(index) ? entry : entry + " · " + scene.name(index);
}

/// Those whose names start with the words come first.
std::vector<int> matching_entries(const Frame& frame, const std::string& typed) {
    const bool finds_class = frame.dialogs.open == Dialog::FindClass;
    const int count =
        finds_class ? explainable_classes(frame.scene.model()) : frame.scene.graph().tensor_count();
    const std::string words = ascii_lowercase(trimmed(typed));
    std::vector<int> first;
    std::vector<int> rest;
    for (int index = 0; index < count; ++index) {
        const std::size_t place = ascii_lowercase(entry_name(frame, index)).find(words);
        if (place == 0 || parse_integer(words) == index) {
            first.push_back(index);
        } else if (place != std::string::npos) {
            rest.push_back(index);
        }
    }
    first.insert(first.end(), rest.begin(), rest.end());
    return first;
}

}  // namespace

void SearchDialog::draw(Frame& frame, Rect area) {
    const bool finds_class = frame.dialogs.open == Dialog::FindClass;
    Ui& ui = frame.ui;
    ui.text(area.cut_top(ui.px(24), ui.px(kPadding)),
            finds_class ? "Find a class to explain" : "Find a layer", Font::Title, ui.colours.text);
    const std::string before = typed_;
    const bool entered = ui.text_field(area.cut_top(ImGui::GetFrameHeight(), ui.px(kGap)),
                                       "Type part of its name", typed_, !has_focus_);
    has_focus_ = !entered;
    Rect buttons = area.cut_bottom(ui.px(28), ui.px(kPadding));
    if (ui.button("dialog.cancel", buttons.cut_right(ui.px(84)), {"Cancel"})) {
        frame.dialogs.open = Dialog::None;
        return;
    }

    const std::vector<int> matches = matching_entries(frame, typed_);
    const auto count = static_cast<int>(matches.size());
    if (count == 0) {
        ui.text(area, "Nothing has this in its name.", Font::Body, ui.colours.muted, Align::Centre);
        return;
    }
    const int step = ui.arrow_step();
    highlighted_ = typed_ == before ? std::clamp(highlighted_ + step, 0, count - 1) : 0;
    std::optional<int> chosen = entered ? std::optional(matches[highlighted_]) : std::nullopt;
    const float row_height = ui.px(26);
    ui.scrolling("matches", area, {area.width, row_height * count}, [&](Rect rest) {
        if (step != 0 || typed_ != before)
            ImGui::SetScrollY(std::max(row_height * highlighted_ - area.height / 2, 0.0F));
        for (int i = 0; i < count; ++i) {
            Rect row = rest.cut_top(row_height);
            if (!row.overlaps(area)) continue;
            if (ui.row(fmt::format("match.{}", i), row, i == highlighted_).clicked)
                chosen = matches[i];
            ui.text(row.cut_left(ui.px(40), ui.px(kPadding)), std::to_string(matches[i]),
                    Font::Small, ui.colours.muted, Align::Right);
            ui.text(row, entry_name(frame, matches[i]), Font::Body, ui.colours.text);
        }
    });
    if (!chosen) return;
    if (finds_class) {
        frame.selection.class_index = chosen;
        frame.commands.run("explain.class");
    } else {
        frame.selection.select_layer(*chosen);
    }
    frame.dialogs.open = Dialog::None;
}

}  // namespace convscope::app
