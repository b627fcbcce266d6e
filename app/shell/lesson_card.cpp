#include "app/shell/lesson_card.hpp"

#include <cmath>

#include <fmt/core.h>

namespace convscope::app {
namespace {

constexpr float kTitleWidth = 232;
constexpr float kButtonsWidth = 176;

}  // namespace

float lesson_card_height(const Frame& frame, const Lesson& lesson, float width) {
    const Ui& ui = frame.ui;
    const float wrap = width - ui.px(2 * kPadding + kTitleWidth + kButtonsWidth + 2 * 16);
    const float words = ui.paragraph_size(lesson.view().text, Font::Body, wrap).y;
    return std::clamp(std::ceil(words), ui.px(44), ui.px(110)) + 2 * ui.px(kPadding);
}

void draw_lesson_card(Frame& frame, Lesson& lesson, Rect area) {
    Ui& ui = frame.ui;
    const int position = lesson.position();
    Rect title = area.cut_left(ui.px(kTitleWidth), ui.px(16));
    Rect buttons = area.cut_right(ui.px(kButtonsWidth), ui.px(16));
    ui.text(title.cut_top(ui.px(14), ui.px(4)),
            lesson.size() > 1 ? fmt::format("STEP {} OF {}", position + 1, lesson.size())
                              : "SAVED VIEW",
            Font::Caption, ui.colours.accent);
    ui.text_or_tip("lesson.title", title.cut_top(ui.px(24)), lesson.view().title, Font::Title,
                   ui.colours.text);
    const std::string& text = lesson.view().text;
    const float height = ui.paragraph_size(text, Font::Body, area.width - ui.px(1)).y;
    ui.scrolling("lesson.text", area, {area.width, height},
                 [&](const Rect& rest) { ui.paragraph(rest, text, Font::Body, ui.colours.text); });

    Rect row{buttons.left, std::round(buttons.centre().y) - ui.px(14), buttons.width, ui.px(28)};
    const bool is_last = position + 1 == lesson.size();
    const bool closes = ui.button("lesson.close", row.cut_right(row.height, ui.px(kGap)),
                                  {"×", "Leave the lesson"});
    if (ui.button("lesson.back", row.cut_left(ui.px(60), ui.px(4)), {"Back", "V, or PageUp"},
                  position > 0))
        frame.commands.run("lesson.previous");
    const bool goes_on = ui.main_button("lesson.next", row, is_last ? "Finish" : "Next");
    if (goes_on) frame.commands.run("lesson.next");
    if (closes || (goes_on && is_last)) lesson.end();
}

}  // namespace convscope::app
