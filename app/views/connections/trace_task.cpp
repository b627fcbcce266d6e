#include "app/views/connections/trace_task.hpp"

#include <chrono>

namespace convscope::app {

TraceTask::Task::Slice TraceTask::slices_for(const Key& key) {
    using Clock = std::chrono::steady_clock;
    return [key, tracer = std::make_shared<std::optional<LinkTracer>>()](const TaskControl&) {
        const auto& [wanted, values] = key;
        if (!*tracer)
            tracer->emplace(LinkFinder(values, wanted.columns), wanted.unit, wanted.measure);
        const auto deadline = Clock::now() + std::chrono::milliseconds(10);
        while ((*tracer)->advance()) {
            if (Clock::now() > deadline) return Task::Step{.has_more = true};
        }
        return Task::Step{std::make_shared<Traced>(Traced{wanted, std::move((*tracer)->trace())})};
    };
}

void TraceTask::request(const Request& wanted) {
    // A moving cursor or a video would otherwise cancel every trace before it had ended.
    if (is_running() && task_.key()->first.columns == wanted.columns) return;
    const Scene& scene = *document_.scene();
    if (snapshot_.lock() != scene.snapshot) {
        snapshot_ = scene.snapshot;
        values_ = std::make_shared<PassValues>(scene.snapshot, scene.edits.ablations);
    }
    const Key key{wanted, values_};
    task_.request(key, [&key] { return slices_for(key); }, true);
}

void TraceTask::reset() {
    task_.reset();
    snapshot_.reset();
    values_.reset();
}

}  // namespace convscope::app
