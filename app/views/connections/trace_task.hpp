#pragma once

#include "app/core/document/document.hpp"
#include "engine/arithmetic/link_trace.hpp"

namespace convscope::app {

/// Keeps the links of one unit up to date, on the worker's thread.
class TraceTask {
public:
    struct Request {
        std::set<TensorId> columns;
        Unit unit;
        LinkMeasure measure = LinkMeasure::Contribution;

        bool operator==(const Request&) const = default;
    };
    struct Traced : Request {
        LinkTrace trace;
    };

    explicit TraceTask(Document& document) : document_(document), task_(document.scheduler()) {}

    void request(const Request& wanted);
    /// Also lets go of the pass.
    void reset();

    bool is_running() const { return task_.is_running(); }
    const std::string& error() const { return task_.error(); }
    /// May be null; or, for a moment, of the request before.
    const std::shared_ptr<const Traced>& result() const { return task_.result(); }

private:
    using Key = std::pair<Request, std::shared_ptr<PassValues>>;
    using Task = BackgroundTask<Key, std::shared_ptr<const Traced>>;

    static Task::Slice slices_for(const Key& key);

    Document& document_;
    Task task_;
    std::weak_ptr<const Snapshot> snapshot_;
    std::shared_ptr<PassValues> values_;  ///< Only the worker reads it.
};

}  // namespace convscope::app
