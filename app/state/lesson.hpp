#pragma once

#include "app/state/saved_view.hpp"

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

    /// The views of all the files, in order. Throws an InputError if one cannot be read.
    void open(std::span<const Path> files);
    void go_to(int position);
    void end() { views_.clear(); }

    /// Writes what the window shows now.
    void save_view(const Path& file) const;

    /// A view's layers can be found only once its model has come. Call it after each new result.
    void follow_scene();

private:
    Workspace& workspace_;
    std::vector<SavedView> views_;
    int position_ = 0;
    std::optional<SavedView> awaited_;
};

}  // namespace convscope::app
