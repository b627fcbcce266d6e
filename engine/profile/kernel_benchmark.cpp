#include "engine/profile/kernel_benchmark.hpp"

#include <algorithm>

#include "engine/runtime/runner.hpp"
#include "kernels/registry.hpp"

namespace convscope {
namespace {

constexpr double kMicrosecondsEach = 30'000;
constexpr int kMostSamples = 15;

}  // namespace

KernelBenchmark::KernelBenchmark(std::shared_ptr<const Snapshot> snapshot, int step)
    : snapshot_(std::move(snapshot)),
      step_(snapshot_->plan().steps[step]),
      variants_(kernels::variants_for(snapshot_->plan().device, step_.problem)) {}

Tensor KernelBenchmark::run_alone(DeviceKind device, const kernels::Variant& variant,
                                  const kernels::Interrupt& interrupt, VariantTiming* timed) const {
    const Plan& whole = snapshot_->plan();
    Plan plan{.graph = whole.graph,
              .device = device,
              .batch = whole.batch,
              .steps = {step_},
              .forward_steps = 1,
              .offsets = whole.offsets,
              .nhwc_offsets = std::vector<std::int64_t>(whole.offsets.size(), -1),
              .arena_floats = whole.arena_floats,
              .workspace_floats = variant.workspace_floats};
    plan.steps[0].reads_nhwc = {};
    plan.steps[0].variant = variant;
    plan.steps[0].variant.run =
        [&interrupt, run = followed_by_epilogue(device, variant).run](kernels::Buffers buffers) {
            buffers.interrupt = &interrupt;
            run(buffers);
        };
    const BoundPlan bound(std::move(plan));
    ExecutionContext execution(bound);
    for (const TensorId input : step_.reads())
        execution.write(whole.offsets[input], snapshot_->read(input).values);

    const double first = execution.run(1);
    if (timed && !interrupt()) {
        // Each sample is timed between two events, as a step of a whole pass is.
        std::vector<double> times(std::clamp(
            static_cast<int>(kMicrosecondsEach / std::max(first, 1.0)), 1, kMostSamples));
        for (double& time : times) time = execution.run_timing_steps()[0];
        timed->microseconds = quantile(times, 0.5);
        timed->launch_shape = execution.launch_shape(0);
    }
    const TensorId last = step_.last();
    Tensor result = Tensor::with_shape(whole.shape(last));
    execution.read(whole.offsets[last], result.values);
    return result;
}

std::optional<VariantTiming> KernelBenchmark::run(int index, const kernels::Interrupt& interrupt) {
    if (!expected_) {
        Tensor expected = run_alone(
            DeviceKind::Reference,
            kernels::variants_for(DeviceKind::Reference, step_.problem).back(), interrupt, nullptr);
        if (interrupt()) return std::nullopt;
        expected_ = std::move(expected);
    }
    const kernels::Variant& variant = variants_[index];
    VariantTiming result{variant.name, variant.summary};
    const Tensor actual = run_alone(snapshot_->plan().device, variant, interrupt, &result);
    if (interrupt()) return std::nullopt;
    const bool is_half = variant.precision == Precision::Half;
    result.check = compare(
        step_.name, actual, expected_.value(),
        {is_half ? Tolerance::kHalfRelative : Tolerance::kFloatRelative, Tolerance::kAbsolute});
    return result;
}

}  // namespace convscope
