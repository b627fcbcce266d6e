#pragma once

#include "app/core/document/document.hpp"
#include "engine/arithmetic/filter_gradient.hpp"

namespace convscope::app {

/// Keeps the gradient of one filter up to date, and the loss after a step on one of its weights.
class GradientTasks {
public:
    explicit GradientTasks(Document& document)
        : document_(document), gradient_(document.scheduler()), trial_(document.scheduler()) {}

    void request_gradient(TensorId layer, int channel, int true_class);
    /// For the gradient that has arrived.
    void request_trial(int weight, float value);
    void reset();

    bool is_running() const { return gradient_.is_running() || trial_.is_running(); }
    const std::string& error() const {
        return gradient_.error().empty() ? trial_.error() : gradient_.error();
    }
    /// May be null; or, for a moment, of the request before, if that was for the same layer.
    const std::shared_ptr<const FilterGradient>& gradient() const { return gradient_.result(); }
    /// None until it has been worked out for this very gradient, weight and value.
    std::optional<double> loss_with(int weight, float value) const;

private:
    /// All that a forward pass depends on.
    struct Pass {
        std::shared_ptr<ExplainContext> context;
        std::shared_ptr<const FedInput> input;
        std::vector<Ablation> ablations;

        LossPass run() const;
        bool operator==(const Pass&) const = default;
    };
    struct GradientKey {
        Pass pass;
        TensorId layer = 0;
        int channel = 0;
        int true_class = 0;

        bool operator==(const GradientKey&) const = default;
    };
    /// The value is held as its bits, since NaN would never equal itself.
    using TrialKey = std::tuple<std::shared_ptr<const FilterGradient>, int, std::uint32_t>;
    using GradientTask = BackgroundTask<GradientKey, std::shared_ptr<const FilterGradient>>;
    using TrialTask = BackgroundTask<TrialKey, std::optional<double>>;

    TrialKey trial_key(int weight, float value) const;

    Document& document_;
    GradientTask gradient_;
    TrialTask trial_;
};

}  // namespace convscope::app
