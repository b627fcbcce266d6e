// Zeiler and Fergus's invariance experiment: how far each layer moves as the input is distorted.
#pragma once

#include <optional>
#include <vector>

#include "engine/augmentation/distortion.hpp"

namespace convscope {

struct SweepPoint {
    int amount = 0;
    /// For each of the sweep's layers: |now - at zero| / |at zero|, as Euclidean lengths.
    std::vector<double> changes;
    Floats output;
};

/// Takes one knob through its range, with the others as they are in `distortion`.
class Sweep {
public:
    /// The distorter must outlive this. The cover and the ablations come after the distortion.
    Sweep(Distorter& distorter, Tensor input, const Distortion& distortion, DistortionKind kind,
          std::optional<kernels::Square> cover = {}, std::vector<Ablation> ablations = {});

    /// The last stage of each block; of a deep network, a few that are evenly spread.
    const std::vector<TensorId>& layers() const { return layers_; }
    /// In the order of their amounts.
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
