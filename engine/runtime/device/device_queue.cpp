#include "engine/runtime/device/device_queue.hpp"

#include <cstring>

#include "engine/base/tensor.hpp"

#if CONVSCOPE_WITH_CUDA
#include "kernels/cuda/runtime/runtime.hpp"
#endif

namespace convscope {

DeviceQueue::DeviceQueue(kernels::DeviceKind device) : device_(device) {
#if CONVSCOPE_WITH_CUDA
    if (device == kernels::DeviceKind::Cuda) stream_ = kernels::cuda::make_stream();
#endif
}

std::shared_ptr<void> DeviceQueue::allocate_bytes(std::size_t bytes) const {
    bytes = std::max<std::size_t>(bytes, 1);
#if CONVSCOPE_WITH_CUDA
    if (stream_) {
        std::shared_ptr<void> on_gpu = kernels::cuda::allocate<std::byte>(bytes);
        kernels::cuda::check(cudaMemsetAsync(on_gpu.get(), 0, bytes, stream()),
                             "clearing GPU memory");
        return on_gpu;
    }
#endif
    std::shared_ptr<void> memory(allocate_aligned(bytes), std::free);
    std::memset(memory.get(), 0, bytes);
    return memory;
}

void DeviceQueue::finish() const {
#if CONVSCOPE_WITH_CUDA
    if (stream_) kernels::cuda::check(cudaStreamSynchronize(stream()), "waiting for the GPU");
#endif
}

void DeviceQueue::copy_bytes(void* to, const void* from, std::size_t bytes) const {
    if (bytes == 0) return;
#if CONVSCOPE_WITH_CUDA
    if (stream_) {
        kernels::cuda::copy(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes,
                            stream());
        return;
    }
#endif
    std::memcpy(to, from, bytes);
}

}  // namespace convscope
