#pragma once

#include <exception>

#include "app/shell/storage/view_flags.hpp"

namespace convscope::app {

class Workspace;

/// Saved views that are shown one after another: a tour, or a teacher's own.
class Lesson {
public:
    explicit Lesson(Workspace& workspace) : workspace_(workspace) {}

    /// Whether there is a card to show: several views, or words for one.
    bool is_on() const { return views_.size() > 1 || (!views_.empty() && !view().text.empty()); }
    int size() const { return static_cast<int>(views_.size()); }
    int position() const { return position_; }
    const SavedView& view() const { return views_[position_]; }

    /// The views of all the files, in order. Throws an InputError if one cannot be read, or if its
    /// picture is missing.
    void open(std::span<const Path> files, const ViewFlags& flags = {});
    void go_to(int position);
    void end() { views_.clear(); }
    /// Why the last view could not be shown; null if it was.
    std::exception_ptr failure() const { return failure_; }

    /// The model on show, its input file, and what is chosen in it.
    SavedView view_to_return_to() const;
    /// Goes back to those. The window's settings, the pad and a video stay as they are.
    void return_to(SavedView earlier);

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
    void show(std::vector<SavedView> views, int position);
    void await(SavedView view, bool is_return);
    void save(const Path& file, bool is_for_drawing) const;

    Workspace& workspace_;
    std::vector<SavedView> views_;
    int position_ = 0;
    std::optional<SavedView> awaited_;
    bool is_returning_ = false;
    std::exception_ptr failure_;
};

}  // namespace convscope::app
