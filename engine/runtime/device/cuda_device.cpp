#include <algorithm>
#include <span>

#include "engine/runtime/device/device.hpp"
#include "engine/runtime/device/weight_copies.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

namespace convscope {
namespace {

namespace cuda = kernels::cuda;
using cuda::check;

class CudaEvents final : public Timestamps {
public:
    CudaEvents(int count, cudaStream_t stream) : events_(count), stream_(stream) {
        std::ranges::generate(events_, cuda::make_event);
    }

    void enqueue(int index) override {
        // Within a CUDA graph, only an event recorded as external can be read afterwards.
        cudaStreamCaptureStatus status{};
        check(cudaStreamIsCapturing(stream_, &status), "placing a timer");
        check(cudaEventRecordWithFlags(events_[index].get(), stream_,
                                       status == cudaStreamCaptureStatusNone
                                           ? cudaEventRecordDefault
                                           : cudaEventRecordExternal),
              "placing a timer");
    }
    double microseconds_after(int index) const override {
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, events_[index].get(), events_[index + 1].get()),
              "reading a timer");
        return milliseconds * 1000.0;
    }

private:
    std::vector<cuda::Event> events_;
    cudaStream_t stream_;
};

class CudaDevice final : public Device {
public:
    CudaDevice() : Device(DeviceKind::Cuda) {}

    CUstream_st* stream() const override { return stream_.get(); }
    void finish() const override { check(cudaStreamSynchronize(stream()), "waiting for the GPU"); }

    std::shared_ptr<void> allocate_bytes(std::size_t bytes) const override {
        return cuda::allocate<std::byte>(std::max<std::size_t>(bytes, 1));
    }
    std::shared_ptr<void> allocate_pinned_bytes(std::size_t bytes) const override {
        return cuda::allocate_pinned<std::byte>(std::max<std::size_t>(bytes, 1));
    }
    std::shared_ptr<const float> place(const SharedTensor& tensor,
                                       const kernels::Variant* variant) const override {
        static WeightCopies uploads;
        return uploads.get(tensor, variant, [&] {
            const bool is_packed = variant != nullptr && variant->packing;
            const std::vector<float> packed =
                is_packed ? (*variant->packing)(tensor->values.data()) : std::vector<float>{};
            const auto values = is_packed ? std::span(packed) : std::span(tensor->values);
            cuda::DeviceArray<float> memory = cuda::allocate<float>(values.size());
            cuda::copy(memory.get(), values.data(), values.size(), stream());
            return WeightCopies::Copy(std::move(memory));
        });
    }

    void enqueue_clear(void* memory, std::size_t bytes) const override {
        check(cudaMemsetAsync(memory, 0, bytes, stream()), "clearing GPU memory");
    }
    void enqueue_copy(void* to, const void* from, std::size_t bytes) const override {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copying");
    }
    void read_rows(void* to, const void* from, std::size_t row_bytes, std::size_t pitch,
                   int rows) const override {
        check(rows == 1 ? cudaMemcpyAsync(to, from, row_bytes, cudaMemcpyDeviceToHost,
                                          cudaStreamPerThread)
                        : cudaMemcpy2DAsync(to, row_bytes, from, pitch, row_bytes, rows,
                                            cudaMemcpyDeviceToHost, cudaStreamPerThread),
              "copying");
        check(cudaStreamSynchronize(cudaStreamPerThread), "waiting for the GPU");
    }

    Work record(Work work) const override {
        return
            [graph = std::shared_ptr<CUgraphExec_st>(cuda::capture(stream(), work)),
             queue = stream()] { check(cudaGraphLaunch(graph.get(), queue), "starting the pass"); };
    }
    std::unique_ptr<Timestamps> make_timestamps(int count) const override {
        return std::make_unique<CudaEvents>(count, stream());
    }
    std::string launches_of(const Work& work) const override {
        const cuda::LaunchLog log;
        work();
        return log.text();
    }

private:
    cuda::Stream stream_ = cuda::make_stream();
};

}  // namespace

std::unique_ptr<Device> make_cuda_device() {
    return std::make_unique<CudaDevice>();
}

}  // namespace convscope
