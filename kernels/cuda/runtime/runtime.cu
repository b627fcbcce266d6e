#include <algorithm>
#include <string>

#include "kernels/cuda/runtime/runtime.hpp"

namespace convscope::kernels::cuda {
namespace {

__global__ void probe() {}

thread_local LaunchLog* open_log = nullptr;

}  // namespace

void check(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // Otherwise the next launch would be blamed for it.
    throw CudaError(std::string("CUDA failed while ") + action + ": " + cudaGetErrorString(status));
}

Stream make_stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    return Stream(stream);
}

Event make_event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "creating an event");
    return Event(event);
}

const Gpu& this_gpu() {
    static const Gpu gpu = [] {
        cudaDeviceProp card{};
        check(cudaGetDeviceProperties(&card, 0), "querying the GPU");
        return Gpu::of(card.name, 10 * card.major + card.minor, card.multiProcessorCount,
                       static_cast<int>(card.sharedMemPerBlockOptin))
            .with_code_for(kernel_architecture());
    }();
    return gpu;
}

int kernel_architecture() {
    static const int architecture = [] {
        cudaFuncAttributes attributes{};
        check(cudaFuncGetAttributes(&attributes, probe), "querying the GPU");
        return attributes.ptxVersion;
    }();
    return architecture;
}

bool overlaps_launches() {
    // Before CUDA 12.3, a programmatic dependent launch cannot be captured in a graph.
    constexpr int kOldestCuda = 12030;
    static const bool overlaps = [] {
        int driver = 0;
        check(cudaDriverGetVersion(&driver), "querying the driver");
        return kernel_architecture() >= 90 && std::min(driver, CUDART_VERSION) >= kOldestCuda;
    }();
    return overlaps;
}

LaunchLog::LaunchLog() {
    open_log = this;
}

LaunchLog::~LaunchLog() {
    open_log = nullptr;
}

void LaunchLog::note(dim3 grid, int threads) {
    if (!open_log) return;
    std::string& text = open_log->text_;
    text += (text.empty() ? "" : ", then ") + std::to_string(grid.x);
    for (const unsigned side : {grid.y, grid.z}) {
        if (side > 1) text += "×" + std::to_string(side);
    }
    text +=
        (grid.x * grid.y * grid.z == 1 ? " block of " : " blocks of ") + std::to_string(threads);
}

cudaError_t try_loading_kernels() {
    cudaFuncAttributes attributes{};
    const cudaError_t status = cudaFuncGetAttributes(&attributes, probe);
    cudaGetLastError();
    return status;
}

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
    const Owner<cudaGraph_t, cudaGraphDestroy> graph(recorded);
    if (failure) std::rethrow_exception(failure);
    check(status, "capturing the pass");
    cudaGraphExec_t replay = nullptr;
    check(cudaGraphInstantiateWithFlags(&replay, graph.get(), 0), "preparing the pass");
    Replay owner(replay);
    // Otherwise the first replay would upload the graph, and be timed doing so.
    check(cudaGraphUpload(replay, stream), "uploading the pass");
    return owner;
}

}  // namespace convscope::kernels::cuda
