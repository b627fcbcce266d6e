// Runs a plan on its device.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/runtime/bound_steps.hpp"
#include "engine/runtime/device/device.hpp"

namespace convscope {

/// A plan with its weights and its workspace on its device.
class BoundPlan {
public:
    explicit BoundPlan(Plan plan);
    BoundPlan(const BoundPlan&) = delete;
    BoundPlan& operator=(const BoundPlan&) = delete;
    ~BoundPlan() = default;

    const Plan& plan() const { return plan_; }
    const Device& device() const { return *device_; }

    void enqueue_step(int index, float* arena, bool may_be_edited = false) const {
        steps_.run(index, arena, static_cast<float*>(workspace_.get()), device_->stream(),
                   may_be_edited);
    }

private:
    Plan plan_;
    std::unique_ptr<Device> device_;
    std::shared_ptr<void> workspace_;
    BoundSteps steps_;
};

/// The arena (block of memory) for one pass of a bound plan, which must outlive it. Only one of a
/// plan's contexts may run at a time. Offsets are in floats. Every call is synchronous, but
/// for those that only enqueue.
class ExecutionContext {
public:
    explicit ExecutionContext(const BoundPlan& bound);
    ExecutionContext(const ExecutionContext&) = delete;
    ExecutionContext& operator=(const ExecutionContext&) = delete;
    ~ExecutionContext() = default;

    const Plan& plan() const { return bound_.plan(); }
    const Device& device() const { return bound_.device(); }
    /// The arena's address on the device.
    float* data() { return arena_.get(); }
    const float* data() const { return arena_.get(); }

    void write(std::int64_t offset, std::span<const float> values) {
        device().write(data() + offset, values);
    }
    /// Fills `values` with `rows` rows of equal length that start `stride` apart. May be called
    /// from any thread while no pass runs in this context.
    void read(std::int64_t offset, std::span<float> values, int rows = 1,
              std::int64_t stride = 0) const;

    /// Runs the plan's steps of these indices, in the order given.
    void run_steps(std::span<const int> steps);
    void enqueue_steps(std::span<const int> steps);
    /// One forward pass, and the plan's inner steps.
    void enqueue_pass();
    /// Runs `passes` forward passes back to back, and returns the microseconds for one. The
    /// plan's inner steps run after them, and are not counted.
    double run(int passes);
    /// Runs one forward pass, and returns the microseconds for each step.
    std::vector<double> run_timing_steps();
    /// Runs the plan's inner steps again, and returns their microseconds.
    double time_inner_steps();
    /// The grids that a step of the forward pass is launched with. Empty on the host.
    const std::string& launch_shape(int step) const { return launch_shapes_[step]; }

private:
    const BoundPlan& bound_;
    std::shared_ptr<float> arena_;
    std::vector<std::string> launch_shapes_;
    // The pass is recorded twice, since a timestamp after each step itself takes time.
    std::unique_ptr<Timestamps> ends_;
    Device::Work bare_pass_;
    Device::Work inner_pass_ = [] {};
    std::unique_ptr<Timestamps> between_steps_;
    Device::Work timed_pass_;
};

}  // namespace convscope
