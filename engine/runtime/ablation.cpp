#include "engine/runtime/ablation.hpp"

#include <algorithm>
#include <iterator>

namespace convscope {
namespace {

void run_editing(const Plan& plan, ExecutionContext& execution, const Edit& edit, bool is_stale) {
    is_stale |= edit(Graph::kInput);
    for (int index = 0; index < plan.forward_steps; ++index) {
        const Step& step = plan.steps[index];
        if (is_stale) execution.run_steps({&index, 1});
        // After an edit, the step's later layers are computed again, one by one.
        bool has_changed = false;
        for (const TensorId layer : step.layers()) {
            const bool is_inner = std::ranges::count(step.inner, layer) > 0;
            if (has_changed || (is_inner && is_stale))
                execution.run_steps({&plan.unfused_steps.at(layer), 1});
            has_changed |= edit(layer);
        }
        is_stale |= has_changed;
    }
}

std::vector<Unablated> run_from_first_change(const Plan& plan, ExecutionContext& execution,
                                             std::span<const Ablation> ablations, bool is_stale) {
    std::vector<Unablated> scaled;
    const auto apply = [&](TensorId written) {
        std::vector<Unablated> own = ablate(plan, execution, written, ablations);
        const bool has_any = !own.empty();
        std::ranges::move(own, std::back_inserter(scaled));
        return has_any;
    };
    run_editing(plan, execution, apply, is_stale);
    return scaled;
}

}  // namespace

Floats scale_values(ExecutionContext& execution, std::int64_t offset, const ValueOrder& order,
                    float factor, float zero) {
    Floats before((order.positions - 1) * order.step() + 1);
    execution.read(offset, before);
    Floats after = before;
    for (std::size_t i = 0; i < after.size(); i += order.step())
        after[i] = factor == 0 ? zero : zero + (after[i] - zero) * factor;
    execution.write(offset, after);
    return before;
}

std::vector<Unablated> ablate(const Plan& plan, ExecutionContext& execution, TensorId written,
                              std::span<const Ablation> ablations) {
    std::vector<Unablated> scaled;
    for (const auto& [tensor, channel, factor] : ablations) {
        if (plan.graph->before_reshapes(tensor) != written) continue;
        const TensorDesc& info = plan.graph->tensors[tensor];
        const ValueOrder order = info.order();
        for (int item = 0; item < plan.batch; ++item) {
            const std::int64_t offset =
                plan.offsets[written] + item * info.count() + order.start_of(channel);
            scaled.push_back({written, offset, factor, order,
                              scale_values(execution, offset, order, factor, info.zero())});
        }
    }
    return scaled;
}

void rerun_edited(const Plan& plan, ExecutionContext& execution, const Edit& edit) {
    run_editing(plan, execution, edit, false);
}

void rerun_ablated(const Plan& plan, ExecutionContext& execution,
                   std::span<const Ablation> ablations) {
    run_from_first_change(plan, execution, ablations, false);
}

std::vector<Unablated> run_ablated(const Plan& plan, ExecutionContext& execution,
                                   std::span<const Ablation> ablations) {
    return run_from_first_change(plan, execution, ablations, true);
}

}  // namespace convscope
