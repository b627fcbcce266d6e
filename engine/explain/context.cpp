#include "engine/explain/context.hpp"

#include <algorithm>
#include <cstring>

#include "engine/graph/prefix.hpp"
#include "engine/runtime/batching.hpp"

namespace convscope {
namespace {

// These caps on a batch keep each slice of a job short, however much memory is free.
constexpr std::int64_t kGpuBatchFloats = 600 << 20;
constexpr std::int64_t kHostBatchFloats = 18 << 20;

}  // namespace

void ExplainContext::ablate(const std::vector<Ablation>& ablations) {
    if (ablations != ablations_) forget_pass();
    ablations_ = ablations;
}

GradientPass& ExplainContext::with_input(const Floats& input) {
    if (!single_) {
        Plan plan = make_plan(model_.graph, device_, {.with_backward = true});
        if (plan.arena_floats > spare_floats(device_)) batched_.reset();
        single_ = std::make_unique<GradientPass>(std::move(plan));
    }
    if (input.size() != single_input_.size() ||
        std::memcmp(input.data(), single_input_.data(), input.size() * sizeof(float)) != 0) {
        forget_pass();  // In case the pass fails.
        single_->ablate(ablations_);
        single_->forward(input);
        single_input_ = input;
    }
    return *single_;
}

GradientPass& ExplainContext::for_batches(int largest, PlanOptions options) {
    const std::int64_t budget = device_ == DeviceKind::Cuda ? kGpuBatchFloats : kHostBatchFloats;
    options.batch = largest;
    if (!ablations_.empty()) options.keep.reset();
    plan_batches({options}, options.with_backward ? budget / 2 : budget);
    batched_->ablate(ablations_);
    return *batched_;
}

std::shared_ptr<GradientPass> ExplainContext::up_to(TensorId last, int largest,
                                                    std::int64_t most_floats) {
    plan_batches({{.batch = largest, .with_backward = true}, last}, most_floats);
    return batched_;
}

void ExplainContext::plan_batches(const BatchKey& key, std::int64_t most_floats) {
    if (batched_ && key == batched_key_) return;
    batched_.reset();
    if (single_ && single_->plan().arena_floats > spare_floats(device_)) {
        single_.reset();
        forget_pass();
    }
    batched_ = std::make_shared<GradientPass>(
        make_fitting_plan(key.last ? graph_up_to(graph(), *key.last) : model_.graph, device_,
                          key.options, most_floats));
    batched_key_ = key;
}

}  // namespace convscope
