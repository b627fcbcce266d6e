// The time and accuracy of one kernel variant on one step of a pass.
#pragma once

#include <optional>
#include <string_view>

#include "engine/runtime/compare.hpp"
#include "engine/runtime/snapshot.hpp"

namespace convscope {

struct VariantTiming {
    std::string_view name;
    std::string_view summary;
    std::string launch_shape;
    double microseconds = 0;
    TensorCheck check;  ///< Against the reference kernel, on the same input.
};

/// Times a step's kernel variants one by one, naive to tuned, so each can be shown as it comes.
class KernelBenchmark {
public:
    /// The snapshot's plan must have kept the step's inputs.
    KernelBenchmark(std::shared_ptr<const Snapshot> snapshot, int step);

    int variant_count() const { return static_cast<int>(variants_.size()); }
    /// Times one variant, or returns nothing if interrupted. Once true, `interrupt` must stay true.
    std::optional<VariantTiming> run(int index, const kernels::Interrupt& interrupt);

private:
    /// Returns the step's last tensor.
    Tensor run_alone(DeviceKind device, const kernels::Variant& variant,
                     const kernels::Interrupt& interrupt, VariantTiming* timed) const;

    std::shared_ptr<const Snapshot> snapshot_;
    const Step& step_;
    kernels::KernelVariants variants_;
    std::optional<Tensor> expected_;
};

}  // namespace convscope
