#include <algorithm>
#include <chrono>

#include "engine/runtime/backend.hpp"
#include "engine/runtime/bound_steps.hpp"
#include "kernels/common/each.hpp"

namespace convscope {
namespace {

template <class Work>
double microseconds_of(Work work) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    work();
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

/// Unpacked weights are read where the graph holds them: a copy would double the memory.
std::shared_ptr<const float> on_host(const SharedTensor& tensor, const kernels::Variant* variant) {
    if (variant == nullptr || !variant->packing) return {tensor, tensor->values.data()};
    const auto packed =
        std::make_shared<std::vector<float>>((*variant->packing)(tensor->values.data()));
    return {packed, packed->data()};
}

class HostBackend final : public Backend {
public:
    explicit HostBackend(const Plan& plan)
        : plan_(plan), workspace_(plan.workspace_floats), steps_(plan, on_host) {}

    std::unique_ptr<Arena> make_arena() override;

    const Plan& plan() const { return plan_; }

    void run_step(std::size_t index, float* arena) { steps_.run(index, arena, workspace_.data()); }

private:
    const Plan& plan_;
    Floats workspace_;
    BoundSteps steps_;
};

class HostArena final : public Arena {
public:
    explicit HostArena(HostBackend& backend)
        : backend_(backend), memory_(backend.plan().arena_floats, 0.0F) {}

    const float* data() const override { return memory_.data(); }

    void write(std::int64_t offset, std::span<const float> values) override {
        std::ranges::copy(values, memory_.begin() + offset);
    }

    Image write_picture(std::int64_t offset, const PictureFeed& feed) override {
        std::vector<std::byte> block(feed.packed_bytes());
        feed.pack(block.data());
        const MapLayout& layout = feed.layout();
        Image fitted = Image::black(layout.width, layout.height, layout.channels);
        kernels::run_each(DeviceKind::Cpu,
                          feed.kernel(block.data(), fitted.samples.data(), memory_.data() + offset),
                          nullptr);
        return fitted;
    }

    void read(std::int64_t offset, std::span<float> values) const override {
        std::copy_n(memory_.begin() + offset, values.size(), values.begin());
    }

    void clear(std::int64_t offset, std::int64_t count) override {
        std::fill_n(memory_.begin() + offset, count, 0.0F);
    }

    void write_occluded(std::int64_t offset, std::span<const float> image, const MapLayout& layout,
                        std::span<const kernels::Square> squares) override {
        kernels::cpu::occlude(
            {static_cast<int>(squares.size()), layout.channels, layout.height, layout.width},
            image.data(), squares.data(), memory_.data() + offset);
    }

    void read_runs(std::int64_t offset, std::int64_t stride, int runs,
                   std::span<float> values) const override {
        const std::size_t length = values.size() / runs;
        for (int run = 0; run < runs; ++run)
            read(offset + run * stride, values.subspan(run * length, length));
    }

    void run_steps(std::span<const int> steps) override {
        for (const int step : steps) backend_.run_step(step, memory_.data());
    }

    double run(int passes) override {
        const double total = microseconds_of([&] {
            for (int pass = 0; pass < passes; ++pass) {
                for (std::size_t i = 0; i < step_count(); ++i) backend_.run_step(i, memory_.data());
            }
        });
        return total / passes;
    }

    std::vector<double> run_timing_steps() override {
        std::vector<double> times(step_count());
        for (std::size_t i = 0; i < times.size(); ++i) {
            times[i] = microseconds_of([&] { backend_.run_step(i, memory_.data()); });
        }
        return times;
    }

    std::string launch_shape(int /*step*/) const override { return {}; }

    std::span<const ChannelStatistics> statistics(std::span<const MapRegion> regions) override {
        statistics_.clear();
        for (const MapRegion& region : regions) {
            const std::size_t first = statistics_.size();
            statistics_.resize(first + region.channels);
            kernels::cpu::channel_statistics(data() + region.offset, region.channels, region.plane,
                                             statistics_.data() + first);
        }
        return statistics_;
    }

private:
    std::size_t step_count() const { return backend_.plan().forward_steps; }

    HostBackend& backend_;
    Floats memory_;
    std::vector<ChannelStatistics> statistics_;
};

std::unique_ptr<Arena> HostBackend::make_arena() {
    return std::make_unique<HostArena>(*this);
}

}  // namespace

std::unique_ptr<Backend> make_host_backend(const Plan& plan) {
    return std::make_unique<HostBackend>(plan);
}

}  // namespace convscope
