#include "engine/runtime/device/device_weights.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "kernels/cuda/runtime/runtime.hpp"

namespace convscope {
namespace {

using Key = std::pair<const Tensor*, std::optional<kernels::Packing::Key>>;

struct Upload {
    SharedTensor source;  ///< Held, so that no other tensor can get its address.
    kernels::cuda::DeviceArray<float> memory;
};

}  // namespace

std::shared_ptr<const float> on_gpu(const SharedTensor& tensor, const kernels::Variant* variant,
                                    cudaStream_t stream) {
    static std::mutex mutex;
    static std::map<Key, std::weak_ptr<const float>> uploads;
    const std::scoped_lock lock(mutex);
    std::erase_if(uploads, [](const auto& entry) { return entry.second.expired(); });

    const bool is_packed = variant != nullptr && variant->packing;
    std::weak_ptr<const float>& known =
        uploads[{tensor.get(), is_packed ? std::optional(variant->packing->key()) : std::nullopt}];
    if (auto shared = known.lock()) return shared;

    const std::vector<float> packed =
        is_packed ? (*variant->packing)(tensor->values.data()) : std::vector<float>{};
    const auto values = is_packed ? std::span(packed) : std::span(tensor->values);
    const auto upload =
        std::make_shared<Upload>(tensor, kernels::cuda::allocate<float>(values.size()));
    kernels::cuda::copy(upload->memory.get(), values.data(), values.size(), stream);
    std::shared_ptr<const float> shared(upload, upload->memory.get());
    known = shared;
    return shared;
}

}  // namespace convscope
