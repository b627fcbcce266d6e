#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/io/npz.hpp"
#include "engine/runtime/statistics.hpp"
#include "engine/runtime/work.hpp"

namespace convscope {

/// A pass's times in microseconds, from CUDA events on a GPU and from a clock on the CPU.
struct Timings {
    double total = 0;
    std::vector<double> steps;  ///< In the plan's order. Empty unless the run was inspected.
    std::vector<Work> work;     ///< What was done in those times.
};

struct TensorStatistics {
    std::span<const ChannelStatistics> channels;  ///< They lie in the arena's memory.
    float low = 0;                                ///< min(0, the least finite value)
    float high = 0;                               ///< max(0, the greatest finite value)
};

/// The read-only result of one run. It holds its arena, so later runs never overwrite it, and it
/// may outlive its runner. Safe to read from any thread.
class Snapshot {
public:
    /// `statistics` has an entry for each tensor, or none at all.
    Snapshot(std::shared_ptr<const ExecutionContext> execution, Timings timings,
             std::vector<TensorStatistics> statistics = {});

    const Plan& plan() const { return execution_->plan(); }
    const Graph& graph() const { return *plan().graph; }
    const ExecutionContext& execution() const { return *execution_; }
    const Timings& timings() const { return timings_; }

    /// Copies a tensor to the host, in the stored order. The plan must have kept the tensor.
    Tensor read(TensorId tensor) const;
    /// Of a volume, all slices unless one is named.
    Floats read_channel(TensorId tensor, int channel,
                        std::optional<int> slice = std::nullopt) const;
    /// The first item as [channel][height][width]: one slice of a volume, and all of other maps.
    Floats read_slice(TensorId tensor, int slice) const;
    Floats read_item(TensorId tensor, int item) const;

    /// The statistics of each channel. Only a run that was inspected has them.
    std::span<const ChannelStatistics> statistics(TensorId tensor) const {
        return summary(tensor).channels;
    }
    const TensorStatistics& summary(TensorId tensor) const { return statistics_.at(tensor); }

private:
    Floats read_values(TensorId tensor, std::int64_t first, std::int64_t count) const;

    std::shared_ptr<const ExecutionContext> execution_;
    Timings timings_;
    std::vector<TensorStatistics> statistics_;
};

}  // namespace convscope
