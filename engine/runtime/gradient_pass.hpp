#pragma once

#include <functional>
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
    const Device& device() const { return bound_.device(); }
    ExecutionContext& execution() { return execution_; }

    StatisticsReader& statistics() { return statistics_; }

    /// Sets the ablations for later forward and backward passes. The plan must keep every tensor.
    void ablate(std::vector<Ablation> ablations) { ablations_ = std::move(ablations); }

    /// `inputs` may hold fewer items than the batch; the results for the rest mean nothing.
    void forward(std::span<const float> inputs);
    /// Runs the forward pass on inputs that are already in the arena.
    void forward();
    /// The same without waiting, so that the host can work meanwhile.
    void enqueue_forward();

    Floats values(TensorId tensor) const;
    /// One channel of each item of the batch.
    Floats channel(TensorId tensor, int channel) const;

    /// Backpropagates from a gradient that is `seed` at `first` in each item of `from`, and zero
    /// elsewhere. Returns the gradient of `to`, which must lie between the input and `from`.
    Floats backward(Rule rule, TensorId from, int first, std::span<const float> seed,
                    TensorId to = Graph::kInput);
    /// Enqueues a forward pass on the inputs in the arena, and the gradient's backward pass, which
    /// `seed` begins by filling in that of `from`. Returns where the inputs' gradient will lie, or
    /// null if none arrives.
    const float* enqueue_gradient(TensorId from, const std::function<void(float* gradient)>& seed);
    /// The same from a `seed` like backward's, but which is already on the device.
    const float* enqueue_gradient(TensorId from, int first, std::span<const float> seed);

private:
    void enqueue_untimed_forward();
    float* gradient_of(TensorId tensor);
    void enqueue_seed(TensorId from, int first, std::span<const float> on_device);
    void enqueue_route(Rule rule, const Route& route, TensorId to);

    BoundPlan bound_;
    ExecutionContext execution_{bound_};
    StatisticsReader statistics_{execution_};
    ScratchBuffer<float> seed_;
    std::vector<Ablation> ablations_;
    std::vector<Unablated> unablated_;  ///< Of the last pass.
};

}  // namespace convscope
