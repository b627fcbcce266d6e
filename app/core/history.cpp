#include "app/core/history.hpp"

namespace convscope::app {

void History::forget(int track) {
    Track* forgotten = tracks_[track].get();
    for (std::deque<Edit>* edits : {&done_, &undone_})
        std::erase_if(*edits, [=](const Edit& edit) { return edit.track == forgotten; });
    forgotten->start_afresh();
}

void History::record() {
    constexpr std::size_t kMostEdits = 500;
    if (is_held) return;
    for (const std::unique_ptr<Track>& track : tracks_) {
        std::optional<Edit> edit = track->take_edit();
        if (!edit) continue;
        done_.push_back(std::move(*edit));
        undone_.clear();
        if (done_.size() > kMostEdits) done_.pop_front();
    }
}

void History::undo() {
    is_held = false;
    record();
    if (!can_undo()) return;
    undone_.push_back(std::move(done_.back()));
    done_.pop_back();
    undone_.back().undo();
}

void History::redo() {
    is_held = false;
    record();
    if (!can_redo()) return;
    done_.push_back(std::move(undone_.back()));
    undone_.pop_back();
    done_.back().redo();
}

}  // namespace convscope::app
