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

    /// For every pass from now on.
    void ablate(const std::vector<Ablation>& ablations);

    /// For one input, with a backward pass, holding the pass of `input`. The pass is not repeated
    /// if it already holds that one.
    GradientPass& with_input(const Floats& input);
    void forget_pass() { single_input_.clear(); }

    /// The last one asked for is kept. The batch is `largest`, or fewer if the tensors are large or
    /// memory is short. Where it is very short, this and with_input drop each other's pass.
    GradientPass& for_batches(int largest, PlanOptions options);

private:
    Model model_;
    DeviceKind device_;
    std::vector<Ablation> ablations_;
    std::unique_ptr<GradientPass> single_;
    Floats single_input_;
    std::unique_ptr<GradientPass> batched_;
    PlanOptions batched_options_;
};

}  // namespace convscope
