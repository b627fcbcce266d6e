#pragma once

#include <memory>
#include <optional>

#include "app/core/document/document.hpp"
#include "engine/explain/request.hpp"
#include "engine/render/figure.hpp"

namespace convscope::app {

/// Keeps one explanation up to date on the worker's background lane. Used from the window's thread.
class Explainer {
public:
    explicit Explainer(Session& session);
    Explainer(const Explainer&) = delete;
    Explainer& operator=(const Explainer&) = delete;
    ~Explainer() { stop(); }

    /// Drops the running job and starts another, unless the question is the same as before, about
    /// the same input. The scene's ablations become part of it.
    void want(std::optional<ExplainRequest> question);

    /// What is shown so far stays.
    void stop();
    void restart();

    bool is_running() const { return running_ != nullptr; }
    /// The latest result, which may be of an earlier question with the same method. May be null.
    const std::shared_ptr<const Figure>& shown() const { return shown_; }

private:
    struct Bench;
    struct Run;

    void start(const std::shared_ptr<Run>& run);
    void take(const std::shared_ptr<Run>& run, std::shared_ptr<const Figure> result, bool is_last);

    Session& session_;
    std::shared_ptr<Bench> bench_;
    std::optional<ExplainRequest> question_;
    std::shared_ptr<const LoadedModel> model_;
    DeviceKind device_ = DeviceKind::Cpu;
    std::shared_ptr<const FedInput> input_;
    std::shared_ptr<Run> running_;
    std::shared_ptr<const Figure> shown_;
};

}  // namespace convscope::app
