#include "app/shell/dialogs/downloader.hpp"

#include "engine/model/hub/download.hpp"

namespace convscope::app {

Downloader::Downloader(Document& document) : task_(document.scheduler(), worker_) {
    task_.on_news = [this, &document] {
        if (task_.result()) document.use_model(task_.key().value());
        if (!failure().empty()) document.post({failure(), true});
    };
}

void Downloader::start(const HubModel& model) {
    if (task_.is_running()) return;
    task_.reset();
    task_.request(model.name, [&model] {
        return [model](const TaskControl& control) -> Task::Step {
            constexpr std::int64_t kSteps = 200;
            std::int64_t reported = -1;
            return {download(model, [&](std::int64_t bytes) {
                const std::int64_t step = bytes * kSteps / model.bytes;
                if (std::exchange(reported, step) != step)
                    control.report_progress(static_cast<double>(step) / kSteps);
                return !control.is_cancelled();
            })};
        };
    });
}

}  // namespace convscope::app
