#pragma once

#include <memory>
#include <vector>

#include "engine/model/model.hpp"
#include "engine/runtime/gradient_pass.hpp"

namespace convscope {

/// One model on one device, with the passes that the methods share. It serves one job at a
/// time, from one thread.
class ExplainContext {
public:
    ExplainContext(Model model, DeviceKind device) : model_(std::move(model)), device_(device) {}

    const Model& model() const { return model_; }
    const Graph& graph() const { return *model_.graph; }
    DeviceKind device() const { return device_; }

    /// Sets the ablations for all later passes.
    void ablate(const std::vector<Ablation>& ablations);

    /// Returns a GradientPass with a batch of one that has run forward on `input`. The forward pass
    /// is skipped if the input has not changed.
    GradientPass& with_input(const Floats& input);
    void forget_pass() { single_input_.clear(); }

    /// Returns a cached GradientPass for batches of `largest`, or fewer if the tensors are large or
    /// memory is short. If memory is very short, this and with_input free each other's pass.
    GradientPass& for_batches(int largest, PlanOptions options);
    /// The same with a backward pass, for the graph as far as `last`, and tensors of about
    /// `most_floats` in all. It takes the other's place in the cache.
    std::shared_ptr<GradientPass> up_to(TensorId last, int largest, std::int64_t most_floats);

private:
    struct BatchKey {
        PlanOptions options;
        std::optional<TensorId> last;

        bool operator==(const BatchKey&) const = default;
    };

    void plan_batches(const BatchKey& key, std::int64_t most_floats);

    Model model_;
    DeviceKind device_;
    std::vector<Ablation> ablations_;
    std::unique_ptr<GradientPass> single_;
    Floats single_input_;
    std::shared_ptr<GradientPass> batched_;
    BatchKey batched_key_;
};

}  // namespace convscope
