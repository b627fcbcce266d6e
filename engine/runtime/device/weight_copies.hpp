#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "engine/graph/operators.hpp"
#include "kernels/common/variant.hpp"

namespace convscope {

/// The packed or uploaded copies of weights on one kind of device. Each is shared while anyone
/// holds it, so further plans for a model cost no more time or memory.
class WeightCopies {
public:
    using Copy = std::shared_ptr<const float>;

    /// Calls `make` unless there is a copy of `tensor` with the variant's packing, or with none.
    Copy get(const SharedTensor& tensor, const kernels::Variant* variant,
             const std::function<Copy()>& make);

private:
    std::mutex mutex_;
    std::map<std::pair<const Tensor*, std::optional<kernels::Packing::Key>>,
             std::weak_ptr<const float>>
        copies_;
};

}  // namespace convscope
