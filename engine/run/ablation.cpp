#include "engine/run/ablation.hpp"

namespace convscope {
namespace {

void scale(Arena& arena, std::int64_t offset, int count, float factor) {
    Floats values(count);
    arena.read(offset, values);
    // Switching off also silences a NaN.
    for (float& value : values) value = factor == 0 ? 0 : value * factor;
    arena.write(offset, values);
}

}  // namespace

void rerun_ablated(const Plan& plan, Arena& arena, std::span<const Ablation> ablations) {
    // Returns whether the tensor has any.
    const auto apply = [&](TensorId written) {
        bool any = false;
        for (const Ablation& ablation : ablations) {
            if (plan.offsets[ablation.tensor] != plan.offsets[written]) continue;
            const int plane = plan.graph->tensors[ablation.tensor].layout().plane();
            scale(arena, plan.offsets[written] + ablation.channel * plane, plane, ablation.factor);
            any = true;
        }
        return any;
    };

    bool is_stale = apply(Graph::kInput);
    for (int index = 0; index < plan.forward_steps; ++index) {
        const Step& step = plan.steps[index];
        if (is_stale) arena.run_steps({&index, 1});
        const bool has_changed = apply(step.output);
        is_stale |= has_changed;
        if (!step.fused) continue;
        if (has_changed) arena.run_steps({&plan.unfused_steps.at(*step.fused), 1});
        is_stale |= apply(*step.fused);
    }
}

}  // namespace convscope
