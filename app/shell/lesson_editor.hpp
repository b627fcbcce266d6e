#pragma once

#include "app/shell/lesson.hpp"
#include "engine/base/temporary_folder.hpp"

namespace convscope::app {

/// Makes a lesson out of views that are set up in the window.
class LessonEditor {
public:
    explicit LessonEditor(Workspace& workspace) : workspace_(workspace) {}

    bool is_on = false;

    /// Has its edits undone, and asks before they are dropped.
    void watch();
    void on_new_lesson();

    /// What the window shows becomes a step, after the present one.
    void add() { take(false); }
    /// It becomes the present step's view, under the same words.
    void retake() { take(true); }
    void remove();
    void move(int from, int to);
    void write(const std::string& title, const std::string& text);

    void choose_folder();
    void save(const Path& folder);

private:
    void take(bool replaces);
    void place(SavedView view, bool replaces);
    void restore(const Lesson::Steps& steps);

    Workspace& workspace_;
    int track_ = 0;
    /// Hold the steps' trained weights and video frames, which are in no other file.
    std::vector<std::shared_ptr<const TemporaryFolder>> drafts_;
};

}  // namespace convscope::app
