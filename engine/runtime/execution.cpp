#include "engine/runtime/execution.hpp"

namespace convscope {

BoundPlan::BoundPlan(Plan plan)
    : plan_(std::move(plan)),
      device_(make_device(plan_.device)),
      workspace_(device_->allocate_bytes(plan_.workspace_floats * sizeof(float))),
      steps_(plan_, [this](const SharedTensor& tensor, const kernels::Variant* variant) {
          return device_->place(tensor, variant);
      }) {}

ExecutionContext::ExecutionContext(const BoundPlan& bound)
    : bound_(bound),
      arena_(device().allocate<float>(plan().arena_floats)),
      launch_shapes_(plan().forward_steps),
      ends_(device().make_timestamps(2)) {
    device().finish();
    bare_pass_ = device().record([this] {
        for (int step = 0; step < plan().forward_steps; ++step) {
            std::string grids =
                device().launches_of([this, step] { bound_.enqueue_step(step, data()); });
            if (!grids.empty()) launch_shapes_[step] = std::move(grids);
        }
    });
    if (plan().inner_steps.empty()) return;
    inner_pass_ = device().record([this] {
        for (const int step : plan().inner_steps) bound_.enqueue_step(step, data());
    });
}

void ExecutionContext::read(std::int64_t offset, std::span<float> values, int rows,
                            std::int64_t stride) const {
    if (values.empty()) return;
    device().read_rows(values.data(), data() + offset, values.size_bytes() / rows,
                       stride * sizeof(float), rows);
}

void ExecutionContext::run_steps(std::span<const int> steps) {
    enqueue_steps(steps);
    device().finish();
}

void ExecutionContext::enqueue_steps(std::span<const int> steps) {
    for (const int step : steps) bound_.enqueue_step(step, data(), true);
}

void ExecutionContext::enqueue_pass() {
    bare_pass_();
    inner_pass_();
}

double ExecutionContext::run(int passes) {
    ends_->enqueue(0);
    for (int pass = 0; pass < passes; ++pass) bare_pass_();
    ends_->enqueue(1);
    inner_pass_();
    device().finish();
    return ends_->microseconds_after(0) / passes;
}

double ExecutionContext::time_inner_steps() {
    ends_->enqueue(0);
    inner_pass_();
    ends_->enqueue(1);
    device().finish();
    return ends_->microseconds_after(0);
}

std::vector<double> ExecutionContext::run_timing_steps() {
    const int steps = plan().forward_steps;
    if (!timed_pass_) {
        between_steps_ = device().make_timestamps(steps + 1);
        timed_pass_ = device().record([this, steps] {
            for (int step = 0; step < steps; ++step) {
                between_steps_->enqueue(step);
                bound_.enqueue_step(step, data());
            }
            between_steps_->enqueue(steps);
        });
    }
    timed_pass_();
    inner_pass_();
    device().finish();
    std::vector<double> times(steps);
    for (int step = 0; step < steps; ++step) times[step] = between_steps_->microseconds_after(step);
    return times;
}

}  // namespace convscope
