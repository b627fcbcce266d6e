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

Floats Snapshot::read_channel(TensorId tensor, int channel, std::optional<int> slice) const {
    const TensorDesc& info = graph().tensors[tensor];
    const ValueOrder order = info.order();
    const std::int64_t plane = slice ? info.layout().slice() : info.layout().plane();
    Floats values =
        read_values(tensor, order.index_of(channel, slice.value_or(0) * info.layout().slice()),
                    (plane - 1) * order.step() + 1);
    for (std::int64_t i = 1; i < plane && order.is_interleaved; ++i)
        values[i] = values[i * order.step()];
    values.resize(plane);
    return values;
}

Floats Snapshot::read_slice(TensorId tensor, int slice) const {
    const TensorDesc& info = graph().tensors[tensor];
    const MapLayout layout = info.layout();
    if (layout.depth == 1) return info.as_maps(read_values(tensor, 0, info.count()));
    Floats values(std::size_t{1} * layout.channels * layout.slice());
    execution_->read(plan().offsets[tensor] + std::int64_t{slice} * layout.slice(), values,
                     layout.channels, layout.plane());
    return values;
}

Floats Snapshot::read_item(TensorId tensor, int item) const {
    const std::int64_t count = graph().tensors[tensor].count();
    return read_values(tensor, item * count, count);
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
