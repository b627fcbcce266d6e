#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/runtime/plan/plan.hpp"

namespace convscope {

/// A plan's steps, each with its weights and constants on the plan's device.
class BoundSteps {
public:
    /// Puts a tensor on the device, packed for the variant if one is given.
    using Place =
        std::function<std::shared_ptr<const float>(const SharedTensor&, const kernels::Variant*)>;

    /// `plan` must outlive this.
    BoundSteps(const Plan& plan, const Place& place);

    /// If the arena `may_be_edited`, the step reads no NHWC copy of a tensor that lies there too.
    void run(std::size_t index, float* arena, float* workspace, CUstream_st* stream = nullptr,
             bool may_be_edited = false) const;

private:
    struct Constants {
        std::shared_ptr<const float> weights;
        std::shared_ptr<const float> bias;
        std::vector<std::shared_ptr<const float>> operands;
        std::vector<std::shared_ptr<const float>> epilogue_values;
        std::vector<std::shared_ptr<const float>> epilogue_shifts;
    };

    const Plan& plan_;
    std::vector<Constants> constants_;
};

}  // namespace convscope
