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
// A caller that once held many snapshots gets their memory back.
constexpr std::size_t kMostIdleSlots = 4;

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
Timings time_once(const Plan& plan, ExecutionContext& execution) {
    std::vector<double> steps = execution.run_timing_steps();
    const double sum = std::accumulate(steps.begin(), steps.end(), 0.0);
    return {plan.device == DeviceKind::Cuda ? execution.run(1) : sum, std::move(steps),
            count_work(plan, execution)};
}

std::vector<TensorStatistics> statistics_of(const Plan& plan, StatisticsReader& reader) {
    // Each tensor has two regions. A dense layer has thousands of channels, so the second
    // summarises them as one on the device; for feature maps it is empty.
    std::vector<MapRegion> regions;
    for (TensorId tensor = 0; tensor < plan.graph->tensor_count(); ++tensor) {
        const TensorDesc& info = plan.graph->tensors[tensor];
        const MapLayout layout = info.layout();
        const int channels =
            plan.kept[tensor] ? layout.channels * (info.tokens ? 1 : plan.batch) : 0;
        regions.push_back(region_of(plan, tensor, channels));
        regions.push_back(
            {plan.offsets[tensor], layout.is_vector() && channels > 1 ? 1 : 0, channels});
    }
    std::span<const ChannelStatistics> rest = reader.read(regions);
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

/// The memory that one snapshot holds.
struct Runner::Slot {
    explicit Slot(const BoundPlan& bound) : execution(bound) {}

    ExecutionContext execution;
    StatisticsReader statistics{execution};
};

/// What snapshots keep alive. Each member depends on those above it.
struct Runner::Shared {
    explicit Shared(Plan plan) : bound(std::move(plan)) {}

    BoundPlan bound;
    std::mutex mutex;
    std::vector<std::unique_ptr<Slot>> idle;
};

Runner::Runner(Plan plan) : shared_(std::make_shared<Shared>(std::move(plan))) {}

const Plan& Runner::plan() const {
    return shared_->bound.plan();
}

std::shared_ptr<Runner::Slot> Runner::take_slot() {
    std::unique_ptr<Slot> slot;
    {
        const std::scoped_lock lock(shared_->mutex);
        if (!shared_->idle.empty()) {
            slot = std::move(shared_->idle.back());
            shared_->idle.pop_back();
        }
        if (shared_->idle.size() > kMostIdleSlots) shared_->idle.resize(kMostIdleSlots);
    }
    if (!slot) slot = std::make_unique<Slot>(shared_->bound);
    return {slot.release(), [shared = shared_](Slot* done) {
                const std::scoped_lock lock(shared->mutex);
                shared->idle.emplace_back(done);
            }};
}

std::shared_ptr<Runner::Slot> Runner::slot_with(std::span<const float> input) {
    require_input_size(plan(), std::ssize(input));
    std::shared_ptr<Slot> slot = take_slot();
    slot->execution.write(plan().offsets[Graph::kInput], input);
    return slot;
}

std::shared_ptr<const Snapshot> Runner::run(std::span<const float> input,
                                            std::span<const Ablation> ablations) {
    const std::shared_ptr<Slot> slot = slot_with(input);
    if (!ablations.empty()) run_ablated(plan(), slot->execution, ablations);
    return std::make_shared<Snapshot>(
        std::shared_ptr<const ExecutionContext>(slot, &slot->execution),
        Timings{.total = ablations.empty() ? slot->execution.run(1) : 0});
}

std::shared_ptr<const Snapshot> Runner::run_watched(std::span<const float> input,
                                                    const std::function<void()>& between_steps) {
    using Clock = std::chrono::steady_clock;
    if (plan().device == DeviceKind::Cuda) return run(input);
    const std::shared_ptr<Slot> slot = slot_with(input);
    const Clock::time_point start = Clock::now();
    for (int step = 0; step < plan().forward_steps; ++step) {
        slot->execution.run_steps({&step, 1});
        between_steps();
    }
    return std::make_shared<Snapshot>(
        std::shared_ptr<const ExecutionContext>(slot, &slot->execution),
        Timings{.total = std::chrono::duration<double, std::micro>(Clock::now() - start).count()});
}

std::shared_ptr<const Snapshot> Runner::inspect(std::span<const float> input,
                                                std::span<const Ablation> ablations) {
    return inspect_in(slot_with(input), ablations);
}

Runner::PicturePass Runner::inspect(const PictureFeed& feed) {
    require_input_size(plan(), std::int64_t{feed.layout().channels} * feed.layout().plane());
    const std::shared_ptr<Slot> slot = take_slot();
    Image fitted = pictures_.feed(shared_->bound.device(), feed,
                                  slot->execution.data() + plan().offsets[Graph::kInput]);
    return {std::move(fitted), inspect_in(slot, {})};
}

std::shared_ptr<const Snapshot> Runner::inspect_in(const std::shared_ptr<Slot>& slot,
                                                   std::span<const Ablation> ablations) {
    // The first pass starts threads and loads code, which is not the kernels' time.
    if (last_timings_.steps.empty()) slot->execution.run(1);
    // A GPU needs a second pass to time the steps, which a new input should not wait for.
    Timings timings = plan().device == DeviceKind::Cuda && !last_timings_.steps.empty()
                          ? Timings{slot->execution.run(1), last_timings_.steps, last_timings_.work}
                          : time_once(plan(), slot->execution);
    last_timings_ = timings;
    if (!ablations.empty()) rerun_ablated(plan(), slot->execution, ablations);
    return std::make_shared<Snapshot>(
        std::shared_ptr<const ExecutionContext>(slot, &slot->execution), std::move(timings),
        statistics_of(plan(), slot->statistics));
}

void Runner::add_sample(std::span<const float> input, Samples& samples) {
    const Timings timings = time_once(plan(), slot_with(input)->execution);
    samples.totals.push_back(timings.total);
    add_step_times(samples, timings.steps);
    samples.work = timings.work;
    last_timings_ = timings;
}

Samples Runner::benchmark(std::span<const float> input, double seconds) {
    using Clock = std::chrono::steady_clock;
    const std::shared_ptr<Slot> slot = slot_with(input);
    slot->execution.run(1);
    slot->execution.run_timing_steps();
    const int passes =
        repeats_within(kBenchmarkSampleMicroseconds, slot->execution.run(1), kMostPassesPerSample);
    Samples samples{.work = count_work(plan(), slot->execution)};
    for (int step = 0; step < plan().forward_steps; ++step)
        samples.launch_shapes.push_back(slot->execution.launch_shape(step));
    const auto end = Clock::now() + std::chrono::duration<double>(seconds);
    while (samples.totals.size() < kFewestBenchmarkSamples || Clock::now() < end) {
        samples.totals.push_back(slot->execution.run(passes));
        add_step_times(samples, slot->execution.run_timing_steps());
    }
    if (!plan().inner_steps.empty()) samples.inner_steps = slot->execution.time_inner_steps();
    return samples;
}

}  // namespace convscope
