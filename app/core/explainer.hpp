#pragma once

#include "app/core/document/document.hpp"
#include "engine/explain/request.hpp"
#include "engine/render/figure.hpp"

namespace convscope::app {

/// Keeps one explanation of the document up to date.
class Explainer {
public:
    explicit Explainer(Document& document) : document_(document), task_(document.scheduler()) {
        task_.on_news = [this] { awaits_first_figure_ = false; };
    }

    /// Follows the request and the scene, whose ablations become part of it.
    void update(std::optional<ExplainRequest> request);
    /// What is shown so far stays.
    void stop() { task_.cancel(); }
    void restart() { ++restarts_; }

    bool is_running() const { return task_.is_running(); }
    double progress() const { return task_.progress(); }
    /// Why the method does not apply. Empty if it does.
    const std::string& refusal() const { return task_.error(); }
    /// May be null; or, for a moment, of the last request for the same method and network.
    const std::shared_ptr<const Figure>& figure() const { return task_.result().figure; }
    /// Of a synthesis, the figure at each of its stages so far.
    const std::vector<std::shared_ptr<const Figure>>& stages() const {
        return task_.result().stages;
    }

private:
    struct Key {
        ExplainRequest request;
        std::shared_ptr<ExplainContext> context;
        std::shared_ptr<const FedInput> input;  ///< Null if the method does not explain it.
        int restarts = 0;

        bool operator==(const Key&) const = default;
    };
    struct Result {
        std::shared_ptr<const Figure> figure;
        std::vector<std::shared_ptr<const Figure>> stages;
    };
    using Task = BackgroundTask<Key, Result>;

    static Task::Slice slices_for(const Key& key, const std::shared_ptr<const FedInput>& input);

    Document& document_;
    Task task_;
    int restarts_ = 0;
    bool awaits_first_figure_ = false;
};

}  // namespace convscope::app
