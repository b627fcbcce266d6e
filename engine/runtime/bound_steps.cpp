#include "engine/runtime/bound_steps.hpp"

#include <algorithm>

#include "kernels/common/each.hpp"
#include "kernels/common/overflow.hpp"

namespace convscope {

BoundSteps::BoundSteps(const Plan& plan, const Place& place) : plan_(plan) {
    for (const Step& step : plan.steps) {
        Constants& own = constants_.emplace_back();
        if (step.parameters) {
            own.weights = place(step.parameters->weights, &step.variant);
            own.bias = place(step.parameters->bias, nullptr);
        }
        for (std::size_t i = 0; i < step.offsets.operands.size(); ++i) {
            const bool is_constant = step.offsets.operands[i] < 0;
            own.operands.push_back(is_constant ? place(step.node->constants[i], nullptr) : nullptr);
        }
    }
}

void BoundSteps::run(std::size_t index, float* arena, float* workspace, CUstream_st* stream) const {
    const Step& step = plan_.steps[index];
    const Constants& own = constants_[index];
    const Offsets& offsets = step.offsets;
    const auto at = [arena](std::int64_t offset) { return offset < 0 ? nullptr : arena + offset; };
    std::vector<const float*> operands(own.operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
        operands[i] = offsets.operands[i] < 0 ? own.operands[i].get() : at(offsets.operands[i]);
    }
    const auto overflow = [&](TensorId tensor) {
        const kernels::OverflowHalf work{static_cast<int>(plan_.count(tensor)),
                                         arena + plan_.offsets[tensor]};
        kernels::run_each(plan_.device, work, stream);
    };
    std::ranges::for_each(step.overflow_before, overflow);
    step.variant.run({.input = at(offsets.input),
                      .weights = own.weights.get(),
                      .bias = own.bias.get(),
                      .output = at(offsets.output),
                      .fused = at(offsets.fused),
                      .workspace = workspace,
                      .stream = stream,
                      .forward_input = at(offsets.forward_input),
                      .forward_output = at(offsets.forward_output),
                      .operands = operands.data(),
                      .operand = step.operand});
    std::ranges::for_each(step.overflow_after, overflow);
}

}  // namespace convscope
