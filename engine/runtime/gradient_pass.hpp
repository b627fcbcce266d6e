#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/runtime/ablation.hpp"
#include "engine/runtime/plan/backward.hpp"
#include "engine/runtime/statistics.hpp"

namespace convscope {

/// Runs forward and backward passes in an arena of its own, which callers can read and write.
class GradientPass {
public:
    explicit GradientPass(Plan plan);
    GradientPass(const GradientPass&) = delete;
    GradientPass& operator=(const GradientPass&) = delete;
    ~GradientPass() = default;

    const Plan& plan() const { return bound_.plan(); }
    ExecutionContext& execution() { return execution_; }

    StatisticsReader& statistics() { return statistics_; }

    /// Sets the ablations for later forward and backward passes. The plan must keep every tensor.
    void ablate(std::vector<Ablation> ablations) { ablations_ = std::move(ablations); }

    /// `inputs` may hold fewer items than the batch; the results for the rest mean nothing.
    void forward(std::span<const float> inputs);
    /// Runs the forward pass on inputs that are already in the arena.
    void forward();

    Floats values(TensorId tensor) const;
    /// One channel of each item of the batch.
    Floats channel(TensorId tensor, int channel) const;

    /// Backpropagates from a gradient that is `seed` at `first` in each item of `from`, and zero
    /// elsewhere. Returns the gradient of `to`, which must lie between the input and `from`.
    Floats backward(Rule rule, TensorId from, int first, std::span<const float> seed,
                    TensorId to = Graph::kInput);
    /// The same, but the gradient stays in the arena. Null if none arrives at the input.
    const float* backward_in_place(Rule rule, TensorId from, int first, std::span<const float> seed,
                                   TensorId to = Graph::kInput);
    /// The same for a caller that has put the whole gradient of `from` in the arena.
    const float* backward_from_arena(Rule rule, TensorId from, TensorId to = Graph::kInput);

    /// The time that this thread has spent in forward and backward passes.
    static double seconds_so_far();

private:
    void run_back(Rule rule, const Route& route, TensorId to);

    BoundPlan bound_;
    ExecutionContext execution_{bound_};
    StatisticsReader statistics_{execution_};
    std::vector<Ablation> ablations_;
    std::vector<Unablated> unablated_;  ///< Of the last pass.
};

}  // namespace convscope
