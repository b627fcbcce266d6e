#include <functional>

#include "engine/run/backend.hpp"
#include "kernels/cuda/runtime.hpp"

namespace convscope {
namespace {

namespace cuda = kernels::cuda;
using cuda::check;

using Replay = cuda::Owner<cudaGraphExec_t, cudaGraphExecDestroy>;

/// Records what `enqueue` puts on the stream. Thread-local mode leaves the window's thread free to
/// call CUDA meanwhile.
Replay capture(cudaStream_t stream, const std::function<void()>& enqueue) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "starting a capture");
    std::exception_ptr failure;
    try {
        enqueue();
    } catch (...) {
        failure = std::current_exception();
    }
    cudaGraph_t recorded = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream, &recorded);
    const cuda::Owner<cudaGraph_t, cudaGraphDestroy> graph(recorded);
    if (failure) std::rethrow_exception(failure);
    check(status, "capturing the pass");
    cudaGraphExec_t replay = nullptr;
    check(cudaGraphInstantiateWithFlags(&replay, graph.get(), 0), "preparing the pass");
    Replay owner(replay);
    // Otherwise the first replay would upload the graph, and be timed doing so.
    check(cudaGraphUpload(replay, stream), "uploading the pass");
    return owner;
}

double microseconds_between(const cuda::Event& start, const cuda::Event& end) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "reading a timer");
    return milliseconds * 1000.0;
}

class CudaBackend final : public Backend {
public:
    explicit CudaBackend(const Plan& plan)
        : plan_(plan),
          stream_(cuda::make_stream()),
          workspace_(cuda::allocate<float>(plan.workspace_floats)),
          parameters_(plan.steps.size()) {
        for (std::size_t i = 0; i < plan.steps.size(); ++i) {
            const Step& step = plan.steps[i];
            if (!step.parameters) continue;
            const Floats& weights = step.parameters->weights->values;
            parameters_[i].weights = step.variant.pack_weights
                                         ? upload(step.variant.pack_weights(weights.data()))
                                         : upload(weights);
            parameters_[i].bias = upload(step.parameters->bias->values);
        }
    }

    std::unique_ptr<Arena> make_arena() override;

    const Plan& plan() const { return plan_; }
    cudaStream_t stream() const { return stream_.get(); }

    void enqueue_step(std::size_t index, float* arena) const {
        const Step& step = plan_.steps[index];
        kernels::Buffers buffers = plan_.buffers(step, arena);
        buffers.weights = parameters_[index].weights.get();
        buffers.bias = parameters_[index].bias.get();
        buffers.workspace = workspace_.get();
        buffers.stream = stream();
        step.variant.run(buffers);
    }

private:
    struct DeviceParameters {
        cuda::DeviceArray<float> weights;
        cuda::DeviceArray<float> bias;
    };

    cuda::DeviceArray<float> upload(std::span<const float> values) const {
        auto memory = cuda::allocate<float>(values.size());
        cuda::copy(memory.get(), values.data(), values.size(), stream());
        return memory;
    }

    const Plan& plan_;
    cuda::Stream stream_;
    cuda::DeviceArray<float> workspace_;
    std::vector<DeviceParameters> parameters_;
};

/// Holds the pass as two CUDA graphs: a bare one for the total, and one with an event after each
/// step, since the events themselves take time.
class CudaArena final : public Arena {
public:
    explicit CudaArena(const CudaBackend& backend)
        : backend_(backend), memory_(cuda::allocate<float>(backend.plan().arena_floats)) {
        check(cudaMemsetAsync(memory_.get(), 0, backend.plan().arena_floats * sizeof(float),
                              stream()),
              "clearing GPU memory");
        bare_ = capture(stream(), [this] {
            for (std::size_t i = 0; i < step_count(); ++i) backend_.enqueue_step(i, memory_.get());
        });
    }

    const float* data() const override { return memory_.get(); }

    void write(std::int64_t offset, std::span<const float> values) override {
        cuda::copy(memory_.get() + offset, values.data(), values.size(), stream());
    }

    void read(std::int64_t offset, std::span<float> values) const override {
        cuda::copy(values.data(), data() + offset, values.size(), cudaStreamPerThread);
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

    std::vector<ChannelStatistics> statistics(std::span<const MapRegion> regions) override {
        std::size_t channels = 0;
        for (const MapRegion& region : regions) channels += region.channels;
        if (channels > statistics_capacity_) {
            statistics_ = cuda::allocate<ChannelStatistics>(channels);
            statistics_capacity_ = channels;
        }
        ChannelStatistics* next = statistics_.get();
        for (const MapRegion& region : regions) {
            cuda::channel_statistics(data() + region.offset, region.channels, region.plane, next,
                                     stream());
            next += region.channels;
        }
        std::vector<ChannelStatistics> all(channels);
        cuda::copy(all.data(), statistics_.get(), channels, stream());
        return all;
    }

private:
    cudaStream_t stream() const { return backend_.stream(); }
    std::size_t step_count() const { return backend_.plan().steps.size(); }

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

    const CudaBackend& backend_;
    cuda::DeviceArray<float> memory_;
    cuda::DeviceArray<ChannelStatistics> statistics_;
    std::size_t statistics_capacity_ = 0;
    cuda::Event start_ = cuda::make_event();
    cuda::Event end_ = cuda::make_event();
    std::vector<cuda::Event> marks_;
    Replay bare_;
    Replay instrumented_;
};

std::unique_ptr<Arena> CudaBackend::make_arena() {
    return std::make_unique<CudaArena>(*this);
}

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Plan& plan) {
    return std::make_unique<CudaBackend>(plan);
}

}  // namespace convscope
