#include <map>

#include "engine/runtime/backend.hpp"
#include "engine/runtime/bound_steps.hpp"
#include "engine/runtime/device/device_weights.hpp"
#include "kernels/common/each.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

namespace convscope {
namespace {

namespace cuda = kernels::cuda;
using cuda::capture;
using cuda::check;
using cuda::Replay;

double microseconds_between(const cuda::Event& start, const cuda::Event& end) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "reading a timer");
    return milliseconds * 1000.0;
}

/// Memory that is allocated again only when it must grow.
template <class Value, auto Allocate = cuda::allocate<Value>>
struct Scratch {
    decltype(Allocate(0)) memory;
    std::size_t capacity = 0;

    Value* room_for(std::size_t count) {
        if (count > capacity) {
            memory = Allocate(count);
            capacity = count;
        }
        return memory.get();
    }
};

/// The statistics of some regions, with their copy to the host, as one launch.
struct Summary {
    cuda::DeviceArray<ChannelStatistics> on_gpu;
    cuda::PinnedArray<ChannelStatistics> on_host;
    Replay replay;
};

/// Has the GPU resize and normalise pictures.
class PictureFeeder {
public:
    Image feed(const PictureFeed& feed, float* values, cudaStream_t stream) {
        // Both sides hold the fitted picture, and then the packed block.
        const MapLayout& layout = feed.layout();
        const std::size_t samples = std::size_t{1} * layout.channels * layout.plane();
        const std::size_t start = kernels::divide_up(samples, sizeof(float)) * sizeof(float);
        std::byte* on_host = on_host_.room_for(start + feed.packed_bytes());
        std::byte* on_gpu = on_gpu_.room_for(start + feed.packed_bytes());
        feed.pack(on_host + start);
        check(cudaMemcpyAsync(on_gpu + start, on_host + start, feed.packed_bytes(),
                              cudaMemcpyHostToDevice, stream),
              "copying");
        cuda::run_each(feed.kernel(on_gpu + start, reinterpret_cast<std::uint8_t*>(on_gpu), values),
                       stream);
        cuda::copy(on_host, on_gpu, samples, stream);
        const auto* fitted = reinterpret_cast<const std::uint8_t*>(on_host);
        return {layout.width, layout.height, layout.channels, {fitted, fitted + samples}};
    }

private:
    Scratch<std::byte, cuda::allocate_pinned<std::byte>> on_host_;
    Scratch<std::byte> on_gpu_;
};

class CudaBackend final : public Backend {
public:
    explicit CudaBackend(const Plan& plan)
        : plan_(plan),
          stream_(cuda::make_stream()),
          workspace_(cuda::allocate<float>(plan.workspace_floats)),
          steps_(plan, [this](const SharedTensor& tensor, const kernels::Variant* variant) {
              return on_gpu(tensor, variant, stream());
          }) {}

    std::unique_ptr<Arena> make_arena() override;

    const Plan& plan() const { return plan_; }
    cudaStream_t stream() const { return stream_.get(); }
    PictureFeeder& pictures() { return pictures_; }

    void enqueue_step(std::size_t index, float* arena) const {
        steps_.run(index, arena, workspace_.get(), stream());
    }

private:
    const Plan& plan_;
    cuda::Stream stream_;
    cuda::DeviceArray<float> workspace_;
    BoundSteps steps_;
    PictureFeeder pictures_;
};

/// Holds the pass as two CUDA graphs: a bare one for the total, and one with an event after each
/// step, since the events themselves take time.
class CudaArena final : public Arena {
public:
    explicit CudaArena(CudaBackend& backend)
        : backend_(backend), memory_(cuda::allocate<float>(backend.plan().arena_floats)) {
        clear(0, backend.plan().arena_floats);
        bare_ = capture(stream(), [this] {
            for (std::size_t i = 0; i < step_count(); ++i) {
                const cuda::LaunchLog log;
                backend_.enqueue_step(i, memory_.get());
                launch_shapes_.push_back(log.text());
            }
        });
    }

    const float* data() const override { return memory_.get(); }

    void write(std::int64_t offset, std::span<const float> values) override {
        cuda::copy(memory_.get() + offset, values.data(), values.size(), stream());
    }

    Image write_picture(std::int64_t offset, const PictureFeed& feed) override {
        return backend_.pictures().feed(feed, memory_.get() + offset, stream());
    }

    void read(std::int64_t offset, std::span<float> values) const override {
        cuda::copy(values.data(), data() + offset, values.size(), cudaStreamPerThread);
    }

    void clear(std::int64_t offset, std::int64_t count) override {
        check(cudaMemsetAsync(memory_.get() + offset, 0, count * sizeof(float), stream()),
              "clearing GPU memory");
        finish();
    }

    void write_occluded(std::int64_t offset, std::span<const float> image, const MapLayout& layout,
                        std::span<const kernels::Square> squares) override {
        cuda::copy(image_.room_for(image.size()), image.data(), image.size(), stream());
        cuda::copy(squares_.room_for(squares.size()), squares.data(), squares.size(), stream());
        cuda::occlude(
            {static_cast<int>(squares.size()), layout.channels, layout.height, layout.width},
            image_.memory.get(), squares_.memory.get(), memory_.get() + offset, stream());
        finish();
    }

    void read_runs(std::int64_t offset, std::int64_t stride, int runs,
                   std::span<float> values) const override {
        const std::size_t run_bytes = values.size_bytes() / runs;
        check(cudaMemcpy2DAsync(values.data(), run_bytes, data() + offset, stride * sizeof(float),
                                run_bytes, runs, cudaMemcpyDeviceToHost, cudaStreamPerThread),
              "copying");
        check(cudaStreamSynchronize(cudaStreamPerThread), "waiting for the GPU");
    }

    void run_steps(std::span<const int> steps) override {
        for (const int step : steps) backend_.enqueue_step(step, memory_.get());
        finish();
    }

    double run(int passes) override {
        check(cudaEventRecord(start_.get(), stream()), "starting a timer");
        for (int pass = 0; pass < passes; ++pass) replay(bare_);
        check(cudaEventRecord(end_.get(), stream()), "stopping a timer");
        finish();
        return microseconds_between(start_, end_) / passes;
    }

    std::vector<double> run_timing_steps() override {
        if (!instrumented_) instrumented_ = capture_with_marks();
        replay(instrumented_);
        finish();
        std::vector<double> times(step_count());
        for (std::size_t i = 0; i < times.size(); ++i) {
            times[i] = microseconds_between(marks_[i], marks_[i + 1]);
        }
        return times;
    }

    std::string launch_shape(int step) const override { return launch_shapes_[step]; }

    std::span<const ChannelStatistics> statistics(std::span<const MapRegion> regions) override {
        std::size_t channels = 0;
        for (const MapRegion& region : regions) channels += region.channels;
        if (channels == 0) return {};
        Summary& summary = summaries_[{regions.begin(), regions.end()}];
        if (!summary.replay) summary = capture_statistics(regions, channels);
        replay(summary.replay);
        finish();
        return {summary.on_host.get(), channels};
    }

private:
    cudaStream_t stream() const { return backend_.stream(); }
    std::size_t step_count() const { return backend_.plan().forward_steps; }

    void replay(const Replay& graph) const {
        check(cudaGraphLaunch(graph.get(), stream()), "starting the pass");
    }
    void finish() const { check(cudaStreamSynchronize(stream()), "running the pass"); }

    Replay capture_with_marks() {
        while (marks_.size() <= step_count()) marks_.push_back(cuda::make_event());
        return capture(stream(), [this] {
            for (std::size_t i = 0; i <= step_count(); ++i) {
                check(cudaEventRecordWithFlags(marks_[i].get(), stream(), cudaEventRecordExternal),
                      "placing a timer");
                if (i < step_count()) backend_.enqueue_step(i, memory_.get());
            }
        });
    }

    Summary capture_statistics(std::span<const MapRegion> regions, std::size_t channels) const {
        Summary summary{cuda::allocate<ChannelStatistics>(channels),
                        cuda::allocate_pinned<ChannelStatistics>(channels)};
        summary.replay = capture(stream(), [&] {
            ChannelStatistics* next = summary.on_gpu.get();
            for (const MapRegion& region : regions) {
                cuda::channel_statistics(data() + region.offset, region.channels, region.plane,
                                         next, stream());
                next += region.channels;
            }
            check(cudaMemcpyAsync(summary.on_host.get(), summary.on_gpu.get(),
                                  channels * sizeof(ChannelStatistics), cudaMemcpyDeviceToHost,
                                  stream()),
                  "copying");
        });
        return summary;
    }

    CudaBackend& backend_;
    cuda::DeviceArray<float> memory_;

    Scratch<float> image_;
    Scratch<kernels::Square> squares_;
    cuda::Event start_ = cuda::make_event();
    cuda::Event end_ = cuda::make_event();
    std::vector<cuda::Event> marks_;
    std::vector<std::string> launch_shapes_;
    Replay bare_;
    Replay instrumented_;
    std::map<std::vector<MapRegion>, Summary> summaries_;
};

std::unique_ptr<Arena> CudaBackend::make_arena() {
    return std::make_unique<CudaArena>(*this);
}

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Plan& plan) {
    return std::make_unique<CudaBackend>(plan);
}

}  // namespace convscope
