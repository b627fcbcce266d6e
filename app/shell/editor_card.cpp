#include "app/shell/editor_card.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace convscope::app {
namespace {

constexpr float kWordsColumn = 260;

void draw_command(Frame& frame, const std::string& id, const Rect& place, const Choice& words) {
    if (frame.ui.button(id, place, words, frame.commands.can_run(id))) frame.commands.run(id);
}

void draw_step_words(Frame& frame, const Lesson& lesson, LessonEditor& editor, Rect area) {
    Ui& ui = frame.ui;
    Rect column = area.cut_left(ui.px(kWordsColumn), ui.px(kPadding));
    std::string title = lesson.view().title;
    std::string text = lesson.view().text;
    // A field keeps its text while it has the focus, so each step has fields of its own.
    ImGui::PushID(lesson.position());
    ui.text_field("step.title", column.cut_top(ui.px(34)), "The step's title", title);
    ui.text_box("step.text", area, "What should your students look at here?", text);
    ImGui::PopID();
    editor.write(title, text);

    Rect row = column.cut_bottom(ui.px(kControlHeight));
    const float gap = ui.px(4);
    draw_command(frame, "step.delete", row.cut_right(ui.px(60), gap),
                 {"Delete", "Remove this step"});
    draw_command(frame, "step.later", row.cut_right(ui.px(28), gap),
                 {"›", "Move it later. Steps can be dragged, too."});
    draw_command(frame, "step.earlier", row.cut_right(ui.px(28), gap),
                 {"‹", "Move it earlier. Steps can be dragged, too."});
    draw_command(frame, "step.retake", row,
                 {"Replace its view", "Give this step what the window shows now. Its words stay."});
}

}  // namespace

void EditorCard::draw(Frame& frame, Lesson& lesson, LessonEditor& editor, Rect area) {
    Ui& ui = frame.ui;
    Rect row = area.cut_top(ui.px(28), ui.px(kGap));
    draw_command(frame, "lesson.edit", row.cut_right(ui.px(60), ui.px(4)),
                 {"Done", "Put the editor away, and see the lesson as your students will"});
    draw_command(frame, "lesson.save_folder", row.cut_right(ui.px(64), ui.px(kPadding)),
                 {"Save…", "As one folder, with its pictures and models"});
    row.cut_left(ui.text(row, "LESSON", Font::Caption, ui.colours.accent), ui.px(kPadding));
    const float add_width = ui.px(124);
    Rect steps = row;
    steps.cut_right(add_width, ui.px(kGap));
    draw_steps(frame, lesson, editor, steps);
    if (ui.main_button("lesson.add", {steps.left, row.top, add_width, row.height}, "Add this view"))
        frame.commands.run("lesson.add");
    if (lesson.size() > 0) return draw_step_words(frame, lesson, editor, area);
    ui.text(
        area,
        "Set up the window as your students should see it, and add that view as the first step.",
        Font::Body, ui.colours.muted);
}

/// Takes its place from the left of `row`. Where not all fit, those near the present one are shown.
void EditorCard::draw_steps(Frame& frame, Lesson& lesson, LessonEditor& editor, Rect& row) {
    Ui& ui = frame.ui;
    if (lesson.size() == 0) return;
    const float gap = ui.px(4);
    const float pitch = std::clamp(std::floor(row.width / lesson.size()), ui.px(32), ui.px(164));
    const int count = std::clamp(static_cast<int>(row.width / pitch), 1, lesson.size());
    const int first = std::clamp(lesson.position() - count / 2, 0, lesson.size() - count);
    const Rect all = row;
    const int pointed =
        first +
        std::clamp(static_cast<int>((ImGui::GetMousePos().x - all.left) / pitch), 0, count - 1);
    std::optional<int> clicked;
    for (int i = first; i < first + count; ++i) {
        const std::string& title = lesson.steps()[i]->title;
        const Rect chip = row.cut_left(pitch - gap, gap);
        const bool is_present = i == lesson.position();
        ui.fill(chip, ui.colours.control, kRounding);
        const Touch touch = ui.row(fmt::format("step.{}", i), chip, is_present);
        if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left)) dragged_ = i;
        if (touch.clicked) clicked = i;
        if (touch.hovered && !dragged_) ui.tooltip(title, "Click to show this step, or drag it.");
        Rect inside = chip;
        const bool has_title = chip.width >= ui.px(64);
        ui.text(has_title ? inside.cut_left(ui.px(26)) : inside, std::to_string(i + 1),
                Font::Strong, is_present ? ui.colours.accent : ui.colours.muted, Align::Centre);
        inside.cut_right(gap);
        if (has_title) ui.text(inside, title, Font::Small, ui.colours.text);
    }
    row.cut_left(gap);
    if (clicked) lesson.go_to(*clicked);
    if (!dragged_) return;
    if (pointed != *dragged_) {
        const float x =
            all.left + pitch * (pointed - first + (pointed > *dragged_ ? 1 : 0)) - gap / 2;
        ui.line({x, all.top}, {x, all.bottom()}, ui.colours.accent, 2);
    }
    if (ImGui::IsMouseDown(ImGuiMouseButton_Left)) return;
    if (*dragged_ < lesson.size()) editor.move(*dragged_, pointed);
    dragged_.reset();
}

}  // namespace convscope::app
