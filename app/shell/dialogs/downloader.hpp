#pragma once

#include <atomic>
#include <thread>

#include "app/core/document/document.hpp"
#include "engine/model/hub/catalogue.hpp"

namespace convscope::app {

/// Fetches one of the hub's models at a time, on a thread of its own, and then opens it.
class Downloader {
public:
    explicit Downloader(Session& session) : session_(session), models_(hub_models()) {}

    const std::vector<HubModel>& models() const { return models_; }
    /// The name of the model that is on its way, or empty.
    const std::string& running() const { return running_; }
    std::int64_t bytes_done() const { return bytes_done_; }
    /// Why the last download failed, or empty.
    const std::string& failure() const { return failure_; }

    void start(const HubModel& model);
    /// What has come so far is kept for the next try.
    void stop() { thread_.request_stop(); }

private:
    void finish(bool is_whole, const std::string& failure);

    Session& session_;
    std::vector<HubModel> models_;
    std::string running_;
    std::string failure_;
    std::atomic<std::int64_t> bytes_done_ = 0;
    std::jthread thread_;  // Last, so that it stops before what it uses is gone.
};

}  // namespace convscope::app
