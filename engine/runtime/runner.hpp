#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/base/quantile.hpp"
#include "engine/runtime/ablation.hpp"
#include "engine/runtime/picture_feed.hpp"
#include "engine/runtime/snapshot.hpp"

namespace convscope {

/// Repeated timings of one input, in microseconds.
struct Samples {
    std::vector<double> totals;
    std::vector<std::vector<double>> steps;  ///< For each step, its time in each sample.
    std::vector<Work> work;                  ///< For each step.
    std::vector<std::string> launch_shapes;  ///< For each step, from a benchmark.
    double inner_steps = 0;  ///< From a benchmark: the time of those, which `totals` leave out.
};

/// Runs one plan, from one thread at a time. Each snapshot that is alive holds an arena, and hands
/// it back for reuse when it goes.
class Runner {
public:
    explicit Runner(Plan plan);

    const Plan& plan() const;

    /// One pass. `input` holds the plan's whole batch. Ablations need every tensor kept.
    std::shared_ptr<const Snapshot> run(std::span<const float> input,
                                        std::span<const Ablation> ablations = {});

    /// Like `run`, for a caller that must be able to stop it. On the CPU, `between_steps` is called
    /// after each kernel, and may throw. On a GPU, `input` may lie in the GPU's memory.
    std::shared_ptr<const Snapshot> run_watched(std::span<const float> input,
                                                const std::function<void()>& between_steps);

    /// Like `run`, with each step's time and each channel's statistics. Ablations need a batch of
    /// one, with every tensor kept; the timings are those of the pass without them. On a GPU the
    /// steps' times are those of the last pass that measured them.
    std::shared_ptr<const Snapshot> inspect(std::span<const float> input,
                                            std::span<const Ablation> ablations = {});

    struct PicturePass {
        Image fitted;  ///< The picture at the input's size.
        std::shared_ptr<const Snapshot> snapshot;
    };
    /// Inspects a picture that the device resizes and normalises. On the host, `preprocess` is
    /// quicker.
    PicturePass inspect(const PictureFeed& feed);

    /// Times one more pass, and adds it to `samples`.
    void add_sample(std::span<const float> input, Samples& samples);

    /// Warms up, then takes samples for about `seconds`.
    Samples benchmark(std::span<const float> input, double seconds);

private:
    struct Slot;
    struct Shared;

    std::shared_ptr<Slot> take_slot();
    std::shared_ptr<Slot> slot_with(std::span<const float> input);
    std::shared_ptr<const Snapshot> inspect_in(const std::shared_ptr<Slot>& slot,
                                               std::span<const Ablation> ablations);

    std::shared_ptr<Shared> shared_;
    PictureFeeder pictures_;
    Timings last_timings_;
};

}  // namespace convscope
