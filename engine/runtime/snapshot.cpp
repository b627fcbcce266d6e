#include "engine/runtime/snapshot.hpp"

#include <stdexcept>

namespace convscope {

Snapshot::Snapshot(std::shared_ptr<const Plan> plan, std::shared_ptr<const Arena> arena,
                   Timings timings, std::vector<TensorStatistics> statistics)
    : plan_(std::move(plan)),
      arena_(std::move(arena)),
      timings_(std::move(timings)),
      statistics_(std::move(statistics)) {}

Tensor Snapshot::read(TensorId tensor) const {
    return {plan_->shape(tensor), read_values(tensor, 0, plan_->count(tensor))};
}

Floats Snapshot::read_channel(TensorId tensor, int channel) const {
    const std::int64_t plane = graph().tensors[tensor].layout().plane();
    return read_values(tensor, channel * plane, plane);
}

Floats Snapshot::read_values(TensorId tensor, std::int64_t first, std::int64_t count) const {
    if (!plan_->kept[tensor] || first < 0 || first + count > plan_->count(tensor)) {
        throw std::logic_error("the plan did not keep these values of " +
                               graph().tensors[tensor].name);
    }
    Floats values(count);
    arena_->read(plan_->offsets[tensor] + first, values);
    return values;
}

}  // namespace convscope
