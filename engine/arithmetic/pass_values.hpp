#pragma once

#include <memory>

#include "engine/runtime/ablation.hpp"
#include "engine/runtime/snapshot.hpp"

namespace convscope {

/// The factor by which the ablations scale the value at `index` of `tensor`.
float ablation_factor(const Graph& graph, std::span<const Ablation> ablations, TensorId tensor,
                      int index);

/// Single values of one pass. A read from a GPU is a copy, so each value is read once at most: a
/// large map by itself, and small maps with their whole tensor. For one thread at a time.
class PassValues {
public:
    /// `ablations` are those that the snapshot was run with.
    PassValues(std::shared_ptr<const Snapshot> snapshot, std::vector<Ablation> ablations);

    const Graph& graph() const { return snapshot_->graph(); }
    std::span<const Ablation> ablations() const { return ablations_; }

    float at(TensorId tensor, int index);
    float at(const Unit& unit) { return at(unit.tensor, index_of(unit)); }

    int index_of(const Unit& unit) const {
        return tensors_[unit.tensor].order.index_of(unit.channel, unit.position);
    }
    Unit unit_at(TensorId tensor, int index) const {
        const ValueOrder& order = tensors_[tensor].order;
        return {tensor, order.channel_at(index), order.position_at(index)};
    }

private:
    struct Copy {
        ValueOrder order;
        std::vector<Floats> pieces;
    };

    std::shared_ptr<const Snapshot> snapshot_;
    std::vector<Ablation> ablations_;
    std::vector<Copy> tensors_;
};

}  // namespace convscope
