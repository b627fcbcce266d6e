#pragma once

#include "app/shell/lesson_editor.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The steps of a lesson that is being made, and the words of the present one.
class EditorCard {
public:
    /// In points, with the padding.
    static float height(const Lesson& lesson) { return lesson.size() > 0 ? 136 : 76; }

    void draw(Frame& frame, Lesson& lesson, LessonEditor& editor, Rect area);

private:
    void draw_steps(Frame& frame, Lesson& lesson, LessonEditor& editor, Rect& row);

    std::optional<int> dragged_;
};

}  // namespace convscope::app
