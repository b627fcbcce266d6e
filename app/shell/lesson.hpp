#pragma once

#include <exception>

#include "app/shell/storage/view_flags.hpp"

namespace convscope::app {

class Workspace;

/// Saved views that are shown one after another: a tour, or a teacher's own.
class Lesson {
public:
    explicit Lesson(Workspace& workspace) : workspace_(workspace) {}

    /// A step never changes; an edit replaces it. So two lists compare by their pointers.
    using Steps = std::vector<std::shared_ptr<const SavedView>>;

    /// Whether there is a card to show: several views, or words for one.
    bool is_on() const { return size() > 1 || (size() == 1 && !view().text.empty()); }
    int size() const { return static_cast<int>(steps_.size()); }
    int position() const { return position_; }
    const SavedView& view() const { return *steps_[position_]; }

    const Steps& steps() const { return steps_; }
    /// Leaves the window as it is.
    void set_steps(Steps steps, int position);
    /// Goes up whenever the steps are replaced.
    int revision() const { return revision_; }
    bool is_unsaved() const { return !steps_.empty() && steps_ != saved_; }
    void note_saved(Steps steps) { saved_ = std::move(steps); }
    /// The lesson's folder, if it has one.
    Path folder;
    /// Whether a view has been asked for, and is not yet arranged.
    bool is_arriving() const { return awaited_.has_value(); }

    /// The views of all the files, in order. Throws an InputError if one cannot be read, or if its
    /// picture is missing.
    void open(std::span<const Path> files, const ViewFlags& flags = {});
    void go_to(int position);
    void end();
    /// Why the last view could not be shown; null if it was.
    std::exception_ptr failure() const { return failure_; }

    /// The model on show, its input file, and what is chosen in it.
    SavedView view_to_return_to() const;
    /// Goes back to those. The window's settings, the pad and a video stay as they are.
    void return_to(SavedView earlier);

    /// What the window shows now. Whatever of it is in no file yet goes into `parts`.
    SavedView capture(std::vector<SavedPart>& parts, bool is_for_drawing = false) const;
    /// Writes what the window shows now.
    void save_view(const Path& file) const { save(file, false); }
    /// The same, with the drawing as its input even if the pad is shut.
    void save_drawing(const Path& file) const { save(file, true); }

    /// Has the safeguard ask before the drawing is dropped.
    void watch_drawing();

    /// A view's layers can be found only once its model has come. Call it after each new result.
    void follow_scene();

private:
    SavedView view_now() const;
    void show(const SavedView& next, bool is_new_lesson, std::function<void()> on_leaving);
    void replace(Steps steps, Path home);
    void await(SavedView view, bool is_return);
    void save(const Path& file, bool is_for_drawing) const;

    Workspace& workspace_;
    Steps steps_;
    Steps saved_;
    int revision_ = 0;
    int position_ = 0;
    std::optional<SavedView> awaited_;
    bool is_returning_ = false;
    Edits arrived_with_;
    bool drops_own_edits_ = false;  ///< Then the arrival is an edit, which can be undone.
    std::exception_ptr failure_;
};

}  // namespace convscope::app
