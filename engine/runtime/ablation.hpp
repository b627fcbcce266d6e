#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/runtime/execution.hpp"

namespace convscope {

/// An ablation scales one channel by a factor before the later layers read it.
struct Ablation {
    TensorId tensor = 0;
    int channel = 0;
    float factor = 0;  ///< Not negative; 0 switches the channel off.

    bool operator==(const Ablation&) const = default;
};

/// One item's channel as it was before an ablation scaled it.
struct Unablated {
    TensorId tensor = 0;  ///< The one that a step wrote, and not a reshape of it.
    std::int64_t offset = 0;
    float factor = 0;
    ValueOrder order;
    Floats values;  ///< From its first value to its last, with those of other channels between.
};

/// Scales the channel that starts at `offset` about `zero`, and returns that stretch of the arena
/// as it was. A factor of 0 also zeros NaN.
Floats scale_values(ExecutionContext& execution, std::int64_t offset, const ValueOrder& order,
                    float factor, float zero = 0);

/// Applies those of the ablations that are of the tensor `written` or its reshapes, to every item.
std::vector<Unablated> ablate(const Plan& plan, ExecutionContext& execution, TensorId written,
                              std::span<const Ablation> ablations);

/// A callback for the input and then each tensor that a kernel wrote, in order. It returns whether
/// it changed that tensor's values.
using Edit = std::function<bool(TensorId)>;

/// Applies `edit` to a finished pass. What follows a change is run again before it is edited.
void rerun_edited(const Plan& plan, ExecutionContext& execution, const Edit& edit);

/// Applies the ablations to an arena that holds a finished pass, and runs what follows them again.
/// A reshaped tensor is the same values as its source, so both change. Every tensor must be kept.
void rerun_ablated(const Plan& plan, ExecutionContext& execution,
                   std::span<const Ablation> ablations);

/// Runs an ablated pass on an arena that holds only the input. Returns what it scaled, in order.
std::vector<Unablated> run_ablated(const Plan& plan, ExecutionContext& execution,
                                   std::span<const Ablation> ablations);

}  // namespace convscope
