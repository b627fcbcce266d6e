#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace convscope::app {

/// Undo and redo. It finds edits by comparing each tracked state with its last copy, so no control
/// has to report its own.
class History {
public:
    template <class State>
    struct Source {
        /// Differs whenever the state may have changed. None while a change is still under way.
        std::function<std::optional<int>()> revision;
        std::function<State()> get;
        std::function<void(const State&)> set;
    };

    /// Returns the number to `forget` it by.
    template <class State>
    int track(Source<State> source) {
        tracks_.push_back(std::make_unique<TrackOf<State>>(std::move(source)));
        return static_cast<int>(tracks_.size()) - 1;
    }
    /// Drops the edits of one state, whose present value is no edit either.
    void forget(int track);
    /// What has changed in this state since the last `record` is no edit.
    void pass_over(int track) { tracks_[track]->start_afresh(); }

    /// A drag, or the typing of a text, is under way. All that it changes becomes one edit.
    bool is_held = false;

    /// Notes what has changed. Call it after every frame, and between keys.
    void record();
    bool can_undo() const { return !done_.empty(); }
    bool can_redo() const { return !undone_.empty(); }
    void undo();
    void redo();

private:
    struct Track;
    struct Edit {
        const Track* track;
        std::function<void()> undo;
        std::function<void()> redo;
    };
    struct Track {
        Track() = default;
        Track(const Track&) = delete;
        Track& operator=(const Track&) = delete;
        virtual ~Track() = default;
        virtual std::optional<Edit> take_edit() = 0;
        virtual void start_afresh() = 0;
    };

    template <class State>
    struct TrackOf final : Track {
        using Shared = std::shared_ptr<const State>;

        explicit TrackOf(Source<State> given) : source(std::move(given)) {}

        std::optional<Edit> take_edit() override {
            const std::optional<int> now = source.revision();
            if (!now || std::exchange(revision, now) == now) return std::nullopt;
            const Shared state = std::make_shared<const State>(source.get());
            if (*state == *last) return std::nullopt;
            return Edit{this, restoring(std::exchange(last, state)), restoring(state)};
        }
        void start_afresh() override { last = std::make_shared<const State>(source.get()); }
        std::function<void()> restoring(Shared state) {
            return [this, state = std::move(state)] { source.set(*(last = state)); };
        }

        Source<State> source;
        std::optional<int> revision;
        Shared last = std::make_shared<const State>(source.get());
    };

    std::vector<std::unique_ptr<Track>> tracks_;
    std::deque<Edit> done_;
    std::deque<Edit> undone_;
};

}  // namespace convscope::app
