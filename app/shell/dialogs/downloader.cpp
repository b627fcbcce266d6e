#include "app/shell/dialogs/downloader.hpp"

#include <utility>

#include "engine/base/errors.hpp"
#include "engine/model/hub/download.hpp"

namespace convscope::app {

void Downloader::start(const HubModel& model) {
    if (!running_.empty()) return;
    running_ = model.name;
    failure_.clear();
    bytes_done_ = 0;
    thread_ = std::jthread([this, model](const std::stop_token& token) {
        constexpr std::int64_t kSteps = 200;
        const auto report = [&](std::int64_t bytes) {
            const std::int64_t before = bytes_done_.exchange(bytes);
            // An empty reply has the window draw again.
            if (before * kSteps / model.bytes != bytes * kSteps / model.bytes) session_.send([] {});
            return !token.stop_requested();
        };
        try {
            session_.send([this, is_whole = download(model, report)] { finish(is_whole, ""); });
        } catch (const std::exception& error) {
            session_.send([this, failure = error_line(error)] { finish(false, failure); });
        }
    });
}

void Downloader::finish(bool is_whole, const std::string& failure) {
    const std::string name = std::exchange(running_, "");
    failure_ = failure;
    if (is_whole) session_.use_model(name);
    if (!failure.empty()) session_.post({failure, true});
}

}  // namespace convscope::app
