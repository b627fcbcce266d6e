#include "app/core/pass_timer.hpp"

#include <algorithm>

namespace convscope::app {
namespace {

constexpr double kSamplingMicroseconds = 200'000;
constexpr int kMostSamples = 31;

}  // namespace

bool Profiler::is_about(const Scene& scene) const {
    return runner_.lock() == scene.runner && input_.lock() == scene.plain_input;
}

Samples Profiler::samples() const {
    const Scene& scene = *session_.scene();
    if (is_about(scene) && !samples_.totals.empty()) return samples_;
    const Timings& timings = scene.snapshot->timings();
    Samples one{.totals = {timings.total}, .work = timings.work};
    for (const double time : timings.steps) one.steps.push_back({time});
    return one;
}

void Profiler::want(std::optional<int> step) {
    const Scene& scene = *session_.scene();
    if (!is_about(scene)) {
        if (runner_.lock() != scene.runner) ceilings_ = nullptr;
        runner_ = scene.runner;
        input_ = scene.plain_input;
        ladder_step_.reset();
        variants_.drop();
        start_sampling(scene);
    }
    if (step == ladder_step_) return;
    ladder_step_ = step;
    timings_.clear();
    variants_.drop();
    if (step) start_ladder(scene, *step);
}

void Profiler::forget() {
    runner_.reset();
    ladder_step_.reset();
    timings_.clear();
    variants_.drop();
    sampling_.drop();
}

void Profiler::start_sampling(const Scene& scene) {
    samples_ = {};
    const double each = std::max(scene.snapshot->timings().total, 1.0);
    const int count = std::min(static_cast<int>(kSamplingMicroseconds / each), kMostSamples);
    // A slow network's next frame would have to wait for a sample.
    if (count < (scene.live ? kMostSamples : 2)) return sampling_.drop();
    sampling_.start([this, count, runner = scene.runner, input = scene.plain_input,
                     taken = std::make_shared<Samples>()]() -> Errand::Outcome {
        runner->add_sample(input->tensor().values, *taken);
        if (std::ssize(taken->totals) < count) return {nullptr, true};
        return {[this, taken] { samples_ = *taken; }};
    });
}

void Profiler::start_ladder(const Scene& scene, int step) {
    struct Progress {
        std::optional<KernelBenchmark> benchmark;
        int done = 0;
    };
    variants_.start([this, &session = session_, step, snapshot = scene.snapshot,
                     progress = std::make_shared<Progress>()](
                        const kernels::Interrupt& is_dropped) -> Errand::Outcome {
        if (!progress->benchmark) {
            progress->benchmark.emplace(snapshot, step);
            return {
                [this, measured = &ceilings_of(snapshot->plan().device)] { ceilings_ = measured; },
                true};
        }
        // A rung that gives way to a request begins again after it.
        const std::optional<VariantTiming> timing = progress->benchmark->run(
            progress->done, [&] { return is_dropped() || session.is_holding_up(); });
        if (!timing) return {nullptr, true};
        return {[this, timing] { timings_.push_back(*timing); },
                ++progress->done < progress->benchmark->variant_count()};
    });
}

}  // namespace convscope::app
