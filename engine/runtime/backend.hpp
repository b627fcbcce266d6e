// What a device must provide to run a plan.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/runtime/picture_feed.hpp"
#include "engine/runtime/plan/plan.hpp"
#include "kernels/common/occlusion.hpp"
#include "kernels/common/statistics.hpp"

namespace convscope {

using kernels::ChannelStatistics;

/// A stack of maps within an arena.
struct MapRegion {
    std::int64_t offset = 0;
    int channels = 0;
    int plane = 0;

    auto operator<=>(const MapRegion&) const = default;
};

/// The memory of one pass. Every call returns when its work is complete.
class Arena {
public:
    Arena() = default;
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    virtual ~Arena() = default;

    /// On the plan's device.
    virtual const float* data() const = 0;

    virtual void write(std::int64_t offset, std::span<const float> values) = 0;
    /// Returns the picture at its new size.
    virtual Image write_picture(std::int64_t offset, const PictureFeed& feed) = 0;
    virtual void clear(std::int64_t offset, std::int64_t count) = 0;
    /// Writes a copy of `image` for each square, with zeros under that square.
    virtual void write_occluded(std::int64_t offset, std::span<const float> image,
                                const MapLayout& layout,
                                std::span<const kernels::Square> squares) = 0;

    /// May be called from any thread while no pass runs in this arena.
    virtual void read(std::int64_t offset, std::span<float> values) const = 0;
    /// Fills `values` with `runs` runs of equal length that start `stride` apart.
    virtual void read_runs(std::int64_t offset, std::int64_t stride, int runs,
                           std::span<float> values) const = 0;

    /// Runs the plan's steps of these indices, in the order given.
    virtual void run_steps(std::span<const int> steps) = 0;

    /// Runs `passes` passes back to back, and returns the microseconds for one.
    virtual double run(int passes) = 0;
    /// Runs one pass, and returns the microseconds for each step.
    virtual std::vector<double> run_timing_steps() = 0;
    /// The grids that a step of the forward pass is launched with. Empty on the host.
    virtual std::string launch_shape(int step) const = 0;

    /// The channels of all the regions, in order; valid until the next call.
    virtual std::span<const ChannelStatistics> statistics(std::span<const MapRegion> regions) = 0;
};

/// A plan's weights and scratch memory on its device. Must outlive its arenas, of which only one
/// may run at a time.
class Backend {
public:
    Backend() = default;
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;
    virtual ~Backend() = default;

    virtual std::unique_ptr<Arena> make_arena() = 0;
};

/// For the CPU and the reference kernels. `plan` must outlive the result.
std::unique_ptr<Backend> make_host_backend(const Plan& plan);

/// Throws a MachineError in a build without CUDA.
std::unique_ptr<Backend> make_cuda_backend(const Plan& plan);

inline std::unique_ptr<Backend> make_backend(const Plan& plan) {
    return plan.device == DeviceKind::Cuda ? make_cuda_backend(plan) : make_host_backend(plan);
}

}  // namespace convscope
