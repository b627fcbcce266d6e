#include "app/shell/lesson_editor.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/shell/storage/lesson_folder.hpp"
#include "app/shell/storage/view_parts.hpp"
#include "app/shell/workspace.hpp"
#include "engine/base/errors.hpp"

namespace convscope::app {

void LessonEditor::watch() {
    Lesson& lesson = workspace_.lesson;
    track_ = workspace_.history.track<Lesson::Steps>(
        {[&lesson] { return lesson.revision(); }, [&lesson] { return lesson.steps(); },
         [this](const Lesson::Steps& steps) { restore(steps); }});
    workspace_.safeguard.watch({kLessonWork, "Your lesson", "As a folder, with its pictures",
                                [&lesson] { return lesson.is_unsaved(); },
                                [&lesson] { return counted(lesson.size(), "step"); },
                                [this] { choose_folder(); }});
}

void LessonEditor::on_new_lesson() {
    is_on = false;
    workspace_.history.forget(track_);
}

/// Shows the first step that differs, so that the user sees what was undone.
void LessonEditor::restore(const Lesson::Steps& steps) {
    Lesson& lesson = workspace_.lesson;
    const auto differing = std::ranges::mismatch(steps, lesson.steps()).in1 - steps.begin();
    lesson.set_steps(steps, static_cast<int>(differing));
    is_on = true;
    lesson.go_to(lesson.position());
}

void LessonEditor::take(bool replaces) try {
    Document& document = workspace_.document;
    std::vector<SavedPart> parts;
    SavedView now = workspace_.lesson.capture(parts);
    now.title = fmt::format("{}: {}", workspace_.shown().type->title,
                            workspace_.scene().label(workspace_.selection.layer()));
    if (workspace_.shown().type->kind == ViewType::Kind::Mode)
        now.title = workspace_.shown().type->title;
    is_on = true;
    // The lesson's own question now stands for these.
    const auto finish = [this, &document, replaces,
                         weights = workspace_.scene().edits.weights](SavedView view) {
        document.note_saved(weights);
        if (view.drawing) document.live().note_saved(*view.drawing);
        place(std::move(view), replaces);
    };
    if (parts.empty()) return finish(now);
    const auto draft = drafts_.emplace_back(std::make_shared<const TemporaryFolder>());
    name_parts(now, parts, draft->path());
    const auto write_parts = [draft, parts] {
        for (const SavedPart& part : parts) part.write(draft->path() / part.file_name);
    };
    document.save({}, write_parts, [finish, now] { finish(now); });
} catch (const MachineError& error) {
    workspace_.document.report(error);
}

void LessonEditor::place(SavedView view, bool replaces) {
    Lesson& lesson = workspace_.lesson;
    Lesson::Steps steps = lesson.steps();
    int position = steps.empty() ? 0 : lesson.position() + 1;
    if (replaces && !steps.empty()) {
        view.title = lesson.view().title;
        view.text = lesson.view().text;
        steps.erase(steps.begin() + --position);
    }
    steps.insert(steps.begin() + position, std::make_shared<const SavedView>(std::move(view)));
    lesson.set_steps(std::move(steps), position);
}

void LessonEditor::remove() {
    Lesson& lesson = workspace_.lesson;
    Lesson::Steps steps = lesson.steps();
    steps.erase(steps.begin() + lesson.position());
    lesson.set_steps(std::move(steps), lesson.position());
    lesson.go_to(lesson.position());
}

void LessonEditor::move(int from, int to) {
    Lesson& lesson = workspace_.lesson;
    if (to < 0 || to >= lesson.size() || to == from) return;
    Lesson::Steps steps = lesson.steps();
    steps.erase(steps.begin() + from);
    steps.insert(steps.begin() + to, lesson.steps()[from]);
    const auto present =
        std::ranges::find(steps, lesson.steps()[lesson.position()]) - steps.begin();
    lesson.set_steps(std::move(steps), static_cast<int>(present));
}

void LessonEditor::write(const std::string& title, const std::string& text) {
    Lesson& lesson = workspace_.lesson;
    if (title == lesson.view().title && text == lesson.view().text) return;
    SavedView view = lesson.view();
    view.title = title;
    view.text = text;
    Lesson::Steps steps = lesson.steps();
    steps[lesson.position()] = std::make_shared<const SavedView>(std::move(view));
    lesson.set_steps(std::move(steps), lesson.position());
}

void LessonEditor::choose_folder() {
    const Path& home = workspace_.lesson.folder;
    workspace_.dialogs.choose_file({.title = "Save the lesson as a folder",
                                    .kind = FileRequest::Kind::SaveLesson,
                                    .act = [this](const Path& folder) { save(folder); },
                                    .suggested_name = home.empty() ? "lesson" : home});
}

void LessonEditor::save(const Path& folder) {
    const Lesson::Steps steps = workspace_.lesson.steps();
    const auto has_removed = std::make_shared<bool>(false);
    const auto write_all = [folder, steps, has_removed, drafts = drafts_] {
        std::vector<SavedView> views;
        for (const auto& step : steps) views.push_back(*step);
        *has_removed = write_lesson(folder, std::move(views));
    };
    workspace_.document.save(folder, write_all, [this, folder, steps, has_removed] {
        workspace_.lesson.note_saved(steps);
        workspace_.lesson.folder = folder;
        // Undo would bring back steps without their files.
        if (*has_removed) workspace_.history.forget(track_);
    });
}

}  // namespace convscope::app
