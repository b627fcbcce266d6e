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
        const auto placed = [&](const SharedTensor& constant) {
            return constant ? place(constant, nullptr) : nullptr;
        };
        own.operands.resize(step.offsets.operands.size());
        for (std::size_t i = 0; i < own.operands.size() && step.inner.empty(); ++i) {
            if (step.offsets.operands[i] < 0) own.operands[i] = placed(step.node->constants[i]);
        }
        for (const EpilogueOperand& operand : step.epilogue_operands) {
            own.epilogue_values.push_back(placed(operand.constant));
            own.epilogue_shifts.push_back(placed(operand.shifts));
        }
    }
}

void BoundSteps::run(std::size_t index, float* arena, float* workspace, CUstream_st* stream,
                     bool may_be_edited) const {
    const Step& step = plan_.steps[index];
    const Constants& own = constants_[index];
    const Offsets& offsets = step.offsets;
    const auto at = [arena](std::int64_t offset) { return offset < 0 ? nullptr : arena + offset; };
    const auto forms_of = [&](TensorId tensor) {
        const std::int64_t copy = plan_.nhwc_offsets[tensor];
        return kernels::Forms{at(plan_.offsets[tensor]), copy < 0 ? nullptr : workspace + copy};
    };
    kernels::Epilogue epilogue = step.epilogue;
    for (int i = 0; i < epilogue.count; ++i) {
        const std::optional<TensorId> tensor = step.epilogue_operands[i].tensor;
        kernels::EpilogueStep& each = epilogue.steps[i];
        each.values = tensor ? forms_of(*tensor).nchw : own.epilogue_values[i].get();
        each.nhwc_values = tensor ? forms_of(*tensor).nhwc : nullptr;
        each.shifts = own.epilogue_shifts[i].get();
        each.result = forms_of(i == 0 ? step.output : step.fused[i - 1]);
    }
    std::array<const void*, 3> nhwc{};
    for (std::size_t i = 0; i < nhwc.size(); ++i) {
        if (!step.reads_nhwc[i]) continue;
        const kernels::Forms input = forms_of(step.inputs[i]);
        if (!may_be_edited || input.nchw == nullptr) nhwc[i] = input.nhwc;
    }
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
                      .workspace = workspace + plan_.nhwc_floats,
                      .stream = stream,
                      .forward_input = at(offsets.forward_input),
                      .forward_output = at(offsets.forward_output),
                      .operands = operands.data(),
                      .operand = step.operand,
                      .epilogue = epilogue.count > 0 ? &epilogue : nullptr,
                      .nhwc = nhwc,
                      .nhwc_precision = plan_.nhwc_precision});
    std::ranges::for_each(step.overflow_after, overflow);
}

}  // namespace convscope
