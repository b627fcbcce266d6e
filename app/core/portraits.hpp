#pragma once

#include "app/core/document/document.hpp"
#include "engine/render/portraits.hpp"

namespace convscope::app {

/// Keeps the pictures of the channels in sight coming, from the open folder or else the samples.
class Portraits {
public:
    explicit Portraits(Document& document) : document_(document), task_(document.scheduler()) {}

    void update(const PortraitWishes& wishes);
    /// Drops all that has been made. What was finished comes back from the cache.
    void reset();

    Portrait of(const LayerChannel& channel) const;
    bool is_running() const { return task_.is_running(); }
    const std::string& error() const { return task_.error(); }
    /// Empty when there is nothing left to do.
    std::string activity() const { return is_running() ? task_.result().activity : ""; }
    int photo_count() const { return task_.result().photo_count; }

private:
    struct Source {
        std::shared_ptr<ExplainContext> context;
        std::vector<Path> photos;
        std::vector<Ablation> ablations;

        bool operator==(const Source&) const = default;
    };
    struct Work {
        Source source;
        std::optional<PortraitMaker> maker;  ///< For the worker's thread alone.
        Scheduler::Clock::time_point shown_at;
    };
    struct Result {
        std::map<LayerChannel, Portrait> portraits;
        std::string activity;
        int photo_count = 0;
    };
    using Task = BackgroundTask<PortraitWishes, Result>;

    Document& document_;
    Task task_;
    std::shared_ptr<Work> work_;
};

}  // namespace convscope::app
