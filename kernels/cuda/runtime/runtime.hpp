// Error checks and move-only owners for the CUDA runtime's handles.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>

#include <cuda_runtime_api.h>

#include "kernels/cuda/runtime/error.hpp"
#include "kernels/cuda/runtime/this_gpu.hpp"

namespace convscope::kernels::cuda {

/// Throws a CudaError that names `action` (as in "copying to the GPU") unless `status` is success.
void check(cudaError_t status, const char* action);

template <auto Destroy>
struct Destroyer {
    template <class Pointer>
    void operator()(Pointer handle) const {
        Destroy(handle);
    }
};

template <class Handle, auto Destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Stream = Owner<cudaStream_t, cudaStreamDestroy>;
using Event = Owner<cudaEvent_t, cudaEventDestroy>;
template <class Value>
using DeviceArray = Owner<Value*, cudaFree>;

template <class Value>
using PinnedArray = Owner<Value*, cudaFreeHost>;
using Replay = Owner<cudaGraphExec_t, cudaGraphExecDestroy>;

/// Captures what `enqueue` puts on the stream as a CUDA graph. Other threads may still call CUDA.
Replay capture(cudaStream_t stream, const std::function<void()>& enqueue);

/// A stream that does not wait for the default one.
Stream make_stream();
Event make_event();

template <class Value>
DeviceArray<Value> allocate(std::size_t count) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(Value)), "allocating GPU memory");
    return DeviceArray<Value>(static_cast<Value*>(memory));
}

/// Host memory that the GPU copies to at full speed.
template <class Value>
PinnedArray<Value> allocate_pinned(std::size_t count) {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, count * sizeof(Value)), "allocating pinned memory");
    return PinnedArray<Value>(static_cast<Value*>(memory));
}

/// Copies between host and GPU, either way, after the stream's earlier work; waits for the end.
template <class Value>
void copy(Value* to, const Value* from, std::size_t count, cudaStream_t stream) {
    if (count == 0) return;
    check(cudaMemcpyAsync(to, from, count * sizeof(Value), cudaMemcpyDefault, stream), "copying");
    check(cudaStreamSynchronize(stream), "waiting for the GPU");
}

inline int multiprocessor_count() {
    return this_gpu().multiprocessors;
}
/// The compute capability that the kernels in use were built for, as 90. The GPU may be newer.
int kernel_architecture();
/// Whether a kernel may start while the one before it still runs.
bool overlaps_launches();

/// While it lives, notes the shape of each launch that this thread makes.
class LaunchLog {
public:
    LaunchLog();
    LaunchLog(const LaunchLog&) = delete;
    LaunchLog& operator=(const LaunchLog&) = delete;
    ~LaunchLog();

    /// Describes the launches, as in "54×7 blocks of 128, then 254 blocks of 256".
    const std::string& text() const { return text_; }
    static void note(dim3 grid, int threads);

private:
    std::string text_;
};

/// Loads a kernel, which shows whether this build holds any that the GPU can run.
cudaError_t try_loading_kernels();

}  // namespace convscope::kernels::cuda
