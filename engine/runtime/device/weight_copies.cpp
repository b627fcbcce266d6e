#include "engine/runtime/device/weight_copies.hpp"

namespace convscope {

WeightCopies::Copy WeightCopies::get(const SharedTensor& tensor, const kernels::Variant* variant,
                                     const std::function<Copy()>& make) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(copies_, [](const auto& entry) { return entry.second.expired(); });
    const bool is_packed = variant != nullptr && variant->packing;
    std::weak_ptr<const float>& known =
        copies_[{tensor.get(), is_packed ? std::optional(variant->packing->key()) : std::nullopt}];
    if (Copy shared = known.lock()) return shared;
    // The tensor is held too, so that no other can get its address.
    const auto both = std::make_shared<std::pair<SharedTensor, Copy>>(tensor, make());
    Copy shared(both, both->second.get());
    known = shared;
    return shared;
}

}  // namespace convscope
