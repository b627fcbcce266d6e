#pragma once

#include <span>

#include "engine/run/backend.hpp"

namespace convscope {

/// One channel, scaled before the later layers see it.
struct Ablation {
    TensorId tensor = 0;
    int channel = 0;
    float factor = 0;  ///< Not negative; 0 switches the channel off.

    bool operator==(const Ablation&) const = default;
};

/// Applies the ablations to an arena that holds a finished pass, and runs what follows them again.
/// A reshaped tensor is the same values as its source, so both change.
void rerun_ablated(const Plan& plan, Arena& arena, std::span<const Ablation> ablations);

}  // namespace convscope
