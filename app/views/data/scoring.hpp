#pragma once

#include "app/core/open_set.hpp"
#include "engine/data/scorer.hpp"

namespace convscope::app {

/// Scores the open set in the background.
class Scoring {
public:
    explicit Scoring(Document& document);

    /// Work that has begun goes on while the view is hidden, but none begins.
    void update(const std::shared_ptr<const OpenedSet>& set, TensorId layer, bool needs_layer,
                bool is_shown);
    void stop() { task_.cancel(); }
    void resume() { ++restarts_; }
    void reset();

    /// With the features of the layer that was last asked for.
    const Scores& latest() const { return task_.result().scores; }
    /// The rows outlast a change of layer, so this may be further on.
    const Scores& furthest() const { return furthest_; }
    const std::string& first_skipped() const { return task_.result().first_skipped; }
    const std::string& error() const { return task_.error(); }
    bool is_running() const { return task_.is_running(); }

private:
    struct Subject {
        std::shared_ptr<const OpenedSet> set;
        std::shared_ptr<const LoadedModel> model;
        PassOptions pass;

        bool operator==(const Subject&) const = default;
    };
    struct Key {
        Subject subject;
        TensorId layer = 0;
        int restarts = 0;

        bool operator==(const Key&) const = default;
    };
    struct Progress {
        Scores scores;
        std::string first_skipped;
    };
    using Task = BackgroundTask<Key, Progress>;

    static Task::Slice slices_for(const Key& key);

    Document& document_;
    Task task_;
    Scores furthest_;
    int restarts_ = 0;
};

}  // namespace convscope::app
