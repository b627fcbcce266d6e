#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/runtime/ablation.hpp"
#include "engine/verify/matching.hpp"

namespace convscope {

/// Runs one input at a time, and replaces the tensors marked `is_fed` with the reference's arrays.
class GuidedRun {
public:
    /// Called with each tensor that a kernel has written, or the input. Returns whether it changed
    /// it.
    using Visit = std::function<bool(TensorId)>;

    /// `matching` must outlive this.
    GuidedRun(Plan plan, const Matching& matching, std::vector<Ablation> ablations = {});
    GuidedRun(const GuidedRun&) = delete;
    GuidedRun& operator=(const GuidedRun&) = delete;
    ~GuidedRun() = default;

    /// Returns each match's values before it was fed, in the reference's order and units. If
    /// `revisits`, `visit` sees a tensor again once it has been fed.
    std::vector<Floats> run(std::span<const float> input, int item, const Visit& visit,
                            bool revisits);

    /// For each tensor, the time of the kernel that wrote it.
    std::vector<double> seconds_by_tensor();

    const Plan& plan() const { return bound_.plan(); }
    /// In the stored order.
    Floats read(TensorId tensor) const;
    void write(TensorId tensor, std::span<const float> values);

private:
    Floats read(const Match& match) const;
    /// Where TopK or ArgMax chose between values that are equal within the tolerance, takes the
    /// reference's choice. Returns whether there were any.
    bool follow_ties(TensorId ranks, const Match& match, int item);
    void feed(const Match& match, int item);

    BoundPlan bound_;
    ExecutionContext execution_{bound_};
    const Matching& matching_;
    std::vector<Ablation> ablations_;
    std::vector<std::vector<std::size_t>> matches_within_;  ///< By the tensor that owns the memory.
};

}  // namespace convscope
