#include "engine/runtime/runner.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace convscope {
namespace {

// Passes are timed back to back for about this long, which hides the latency of one launch.
constexpr double kBenchmarkSampleMicroseconds = 5000;
constexpr int kMostPassesPerSample = 20;
constexpr int kFewestBenchmarkSamples = 5;

int repeats_within(double budget, double each, int most) {
    return static_cast<int>(std::clamp<double>(budget / std::max(each, 1.0), 1, most));
}

void require_input_size(const Plan& plan, std::int64_t count) {
    if (count != plan.count(Graph::kInput))
        throw std::invalid_argument("the input does not have the plan's size");
}

void add_step_times(Samples& samples, const std::vector<double>& times) {
    samples.steps.resize(times.size());
    for (std::size_t i = 0; i < times.size(); ++i) samples.steps[i].push_back(times[i]);
}

/// On the host, reading a clock costs next to nothing, so one pass gives the steps and the total.
Timings time_once(const Plan& plan, Arena& arena) {
    std::vector<double> steps = arena.run_timing_steps();
    const double sum = std::accumulate(steps.begin(), steps.end(), 0.0);
    return {plan.device == DeviceKind::Cuda ? arena.run(1) : sum, std::move(steps),
            count_work(plan, arena)};
}

std::vector<TensorStatistics> statistics_of(const Plan& plan, Arena& arena) {
    // Two regions for each tensor. A dense layer has thousands of channels, so the device also sums
    // them up as one; for maps the second region is empty.
    std::vector<MapRegion> regions;
    for (TensorId tensor = 0; tensor < plan.graph->tensor_count(); ++tensor) {
        const MapLayout layout = plan.graph->tensors[tensor].layout();
        const int channels = plan.kept[tensor] ? layout.channels * plan.batch : 0;
        regions.push_back({plan.offsets[tensor], channels, layout.plane()});
        regions.push_back(
            {plan.offsets[tensor], layout.is_vector() && channels > 1 ? 1 : 0, channels});
    }
    std::span<const ChannelStatistics> rest = arena.statistics(regions);
    const auto take = [&rest](const MapRegion& region) {
        return std::exchange(rest, rest.subspan(region.channels)).first(region.channels);
    };
    std::vector<TensorStatistics> by_tensor;
    for (std::size_t i = 0; i < regions.size(); i += 2) {
        TensorStatistics& tensor = by_tensor.emplace_back(take(regions[i]));
        const std::span<const ChannelStatistics> as_one = take(regions[i + 1]);
        for (const ChannelStatistics& part : as_one.empty() ? tensor.channels : as_one) {
            tensor.low = std::min(tensor.low, part.min);
            tensor.high = std::max(tensor.high, part.max);
        }
    }
    return by_tensor;
}

}  // namespace

/// What snapshots keep alive. Each member depends on those above it.
struct Runner::Shared {
    Plan plan;
    std::unique_ptr<Backend> backend;
    std::mutex mutex;
    std::vector<std::unique_ptr<Arena>> idle_arenas;
};

Runner::Runner(Plan plan) : shared_(std::make_shared<Shared>()) {
    shared_->plan = std::move(plan);
    shared_->backend = make_backend(shared_->plan);
}

const Plan& Runner::plan() const {
    return shared_->plan;
}

std::shared_ptr<const Plan> Runner::shared_plan() const {
    return {shared_, &shared_->plan};
}

std::shared_ptr<Arena> Runner::take_arena() {
    std::unique_ptr<Arena> arena;
    {
        const std::scoped_lock lock(shared_->mutex);
        if (!shared_->idle_arenas.empty()) {
            arena = std::move(shared_->idle_arenas.back());
            shared_->idle_arenas.pop_back();
        }
    }
    if (!arena) arena = shared_->backend->make_arena();

    return {arena.release(), [shared = shared_](Arena* done) {
                const std::scoped_lock lock(shared->mutex);
                shared->idle_arenas.emplace_back(done);
            }};
}

std::shared_ptr<Arena> Runner::arena_with(std::span<const float> input) {
    require_input_size(plan(), std::ssize(input));
    std::shared_ptr<Arena> arena = take_arena();
    arena->write(plan().offsets[Graph::kInput], input);
    return arena;
}

std::shared_ptr<const Snapshot> Runner::run(std::span<const float> input) {
    const std::shared_ptr<Arena> arena = arena_with(input);
    return std::make_shared<Snapshot>(shared_plan(), arena, Timings{.total = arena->run(1)});
}

std::shared_ptr<const Snapshot> Runner::inspect(std::span<const float> input,
                                                std::span<const Ablation> ablations) {
    return inspect_in(arena_with(input), ablations);
}

Runner::PicturePass Runner::inspect(const PictureFeed& feed) {
    require_input_size(plan(), std::int64_t{feed.layout().channels} * feed.layout().plane());
    const std::shared_ptr<Arena> arena = take_arena();
    Image fitted = arena->write_picture(plan().offsets[Graph::kInput], feed);
    return {std::move(fitted), inspect_in(arena, {})};
}

std::shared_ptr<const Snapshot> Runner::inspect_in(const std::shared_ptr<Arena>& arena,
                                                   std::span<const Ablation> ablations) {
    // The first pass starts threads and loads code, which is not the kernels' time.
    if (last_timings_.steps.empty()) arena->run(1);
    // A GPU needs a second pass to time the steps, which a new input should not wait for.
    Timings timings = plan().device == DeviceKind::Cuda && !last_timings_.steps.empty()
                          ? Timings{arena->run(1), last_timings_.steps, last_timings_.work}
                          : time_once(plan(), *arena);
    last_timings_ = timings;
    if (!ablations.empty()) rerun_ablated(plan(), *arena, ablations);
    return std::make_shared<Snapshot>(shared_plan(), arena, std::move(timings),
                                      statistics_of(plan(), *arena));
}

void Runner::add_sample(std::span<const float> input, Samples& samples) {
    const Timings timings = time_once(plan(), *arena_with(input));
    samples.totals.push_back(timings.total);
    add_step_times(samples, timings.steps);
    samples.work = timings.work;
    last_timings_ = timings;
}

Samples Runner::benchmark(std::span<const float> input, double seconds) {
    using Clock = std::chrono::steady_clock;
    const std::shared_ptr<Arena> arena = arena_with(input);
    arena->run(1);
    arena->run_timing_steps();
    const int passes =
        repeats_within(kBenchmarkSampleMicroseconds, arena->run(1), kMostPassesPerSample);
    Samples samples{.work = count_work(plan(), *arena)};
    for (int step = 0; step < plan().forward_steps; ++step)
        samples.launch_shapes.push_back(arena->launch_shape(step));
    const auto end = Clock::now() + std::chrono::duration<double>(seconds);
    while (samples.totals.size() < kFewestBenchmarkSamples || Clock::now() < end) {
        samples.totals.push_back(arena->run(passes));
        add_step_times(samples, arena->run_timing_steps());
    }
    return samples;
}

}  // namespace convscope
