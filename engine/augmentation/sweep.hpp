// Zeiler and Fergus's invariance experiment: how much each layer changes as the input is distorted.
#pragma once

#include <optional>
#include <vector>

#include "engine/augmentation/distortion.hpp"

namespace convscope {

struct SweepPoint {
    int amount = 0;
    /// Each layer's relative L2 distance from its values at amount 0: |a - a0| / |a0|.
    std::vector<double> changes;
    Floats output;
};

/// Sweeps one kind of distortion over its range, with the others as they are in `distortion`.
class Sweep {
public:
    /// The distorter must outlive this. The occlusion and the ablations follow the distortion.
    Sweep(Distorter& distorter, Tensor input, const Distortion& distortion, DistortionKind kind,
          std::optional<kernels::Square> cover = {}, std::vector<Ablation> ablations = {});

    /// The layers that are measured: each block's last, or in a deep network a few evenly spaced.
    const std::vector<TensorId>& layers() const { return layers_; }
    /// The points measured so far, in the order of their amounts.
    const std::vector<SweepPoint>& points() const { return points_; }

    /// Adds a point. Returns whether there are more.
    bool advance();

private:
    GradientPass& run_at(int amount);

    Distorter& distorter_;
    Tensor input_;
    Distortion distortion_;
    DistortionKind kind_;
    std::optional<kernels::Square> cover_;
    std::vector<Ablation> ablations_;
    std::vector<int> amounts_;
    std::vector<TensorId> layers_;
    std::vector<Floats> at_zero_;
    std::vector<SweepPoint> points_;
};

}  // namespace convscope
