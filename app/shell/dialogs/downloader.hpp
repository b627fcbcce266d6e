#pragma once

#include "app/core/document/document.hpp"
#include "engine/model/hub/catalogue.hpp"

namespace convscope::app {

/// Fetches one of the hub's models at a time, and then opens it.
class Downloader {
public:
    explicit Downloader(Document& document);

    const std::vector<HubModel>& models() const { return models_; }
    /// The name of the model that is on its way, or empty.
    std::string running() const { return task_.is_running() ? task_.key().value() : ""; }
    double progress() const { return task_.progress(); }
    /// Why the last download failed, or empty.
    const std::string& failure() const { return task_.error(); }

    void start(const HubModel& model);
    /// What has come so far is kept for the next try.
    void stop() { task_.cancel(); }

private:
    using Task = BackgroundTask<std::string, bool>;

    std::vector<HubModel> models_ = hub_models();
    Worker worker_;  ///< Its own, as it waits for the network.
    Task task_;
};

}  // namespace convscope::app
