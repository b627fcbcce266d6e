#include "engine/runtime/snapshot.hpp"

#include <stdexcept>

namespace convscope {

Snapshot::Snapshot(std::shared_ptr<const ExecutionContext> execution, Timings timings,
                   std::vector<TensorStatistics> statistics)
    : execution_(std::move(execution)),
      timings_(std::move(timings)),
      statistics_(std::move(statistics)) {}

Tensor Snapshot::read(TensorId tensor) const {
    return {plan().shape(tensor), read_values(tensor, 0, plan().count(tensor))};
}

Floats Snapshot::read_channel(TensorId tensor, int channel) const {
    const std::int64_t plane = graph().tensors[tensor].layout().plane();
    return read_values(tensor, channel * plane, plane);
}

Floats Snapshot::read_values(TensorId tensor, std::int64_t first, std::int64_t count) const {
    if (!plan().kept[tensor] || first < 0 || first + count > plan().count(tensor)) {
        throw std::logic_error("the plan did not keep these values of " +
                               graph().tensors[tensor].name);
    }
    Floats values(count);
    execution_->read(plan().offsets[tensor] + first, values);
    return values;
}

}  // namespace convscope
