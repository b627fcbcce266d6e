#include "engine/runtime/plan/placement.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

namespace convscope {
namespace {

using kernels::Reads;
using kernels::Rows;

constexpr int kForever = std::numeric_limits<int>::max();

std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
    return kernels::divide_up(value, multiple) * multiple;
}

/// Allocates by first fit: a block lives from the step that writes it to its last use.
class FirstFit {
public:
    std::int64_t place(std::int64_t floats, int last_use) {
        constexpr std::int64_t kAlignmentFloats = 64;
        const std::int64_t room = round_up(floats, kAlignmentFloats);
        std::int64_t offset = settled_;
        for (const auto& [start, block] : live_) {
            if (offset + room <= start) break;
            offset = start + block.room;
        }
        if (offset == settled_ && last_use == kForever) {
            settled_ += room;
        } else if (room > 0) {
            live_[offset] = {room, last_use};
        }
        size_ = std::max(size_, offset + room);
        return offset;
    }
    void end_step(int step) {
        std::erase_if(live_, [step](const auto& entry) { return entry.second.last_use <= step; });
    }
    std::int64_t size() const { return size_; }

private:
    struct Block {
        std::int64_t room;
        int last_use;
    };

    std::map<std::int64_t, Block> live_;  ///< By offset.
    std::int64_t settled_ = 0;  ///< Below this, all is taken for good and need not be searched.
    std::int64_t size_ = 0;
};

/// What is asked of one tensor.
struct Demand {
    std::optional<Rows> maps;  ///< Set if its kernel can store NHWC.
    bool needs_nchw = false;
    bool needs_nhwc = false;
    bool needs_either = false;
    int last_read = 0;

    bool can_be_nhwc(const Rows& seen_as, Precision precision) const {
        // Flat float32 in NCHW already is NHWC.
        const bool are_flat = maps && is_flat(*maps) && is_flat(seen_as);
        return are_flat ? precision == Precision::Half : maps == seen_as;
    }
    void add_read(int step, Reads reads, const Rows& seen_as, Precision precision) {
        last_read = step;
        if (!can_be_nhwc(seen_as, precision) || reads == Reads::Nchw) {
            needs_nchw = true;
        } else {
            (reads == Reads::Nhwc ? needs_nhwc : needs_either) = true;
        }
    }
    bool has_nhwc() const { return needs_nhwc || (needs_either && !needs_nchw); }
};

std::vector<Demand> demands_of(const Plan& plan) {
    const Graph& graph = *plan.graph;
    std::vector<Demand> demands(graph.tensors.size());
    const auto of = [&](TensorId tensor) -> Demand& {
        return demands[graph.before_reshapes(tensor)];
    };
    for (int i = 0; i < plan.forward_steps; ++i) {
        const Step& step = plan.steps[i];
        const kernels::Epilogue& epilogue = step.epilogue;
        for (int k = 0; k < std::ssize(step.inputs); ++k) {
            of(step.inputs[k])
                .add_read(i, step.variant.reads, input_maps(step.problem, k), plan.nhwc_precision);
        }
        for (int k = 0; k < epilogue.count; ++k) {
            const bool is_whole =
                epilogue.steps[k].operand == kernels::EpilogueStep::Operand::Whole;
            if (const auto tensor = step.epilogue_operands[k].tensor)
                of(*tensor).add_read(i, is_whole ? Reads::Either : Reads::Nchw, epilogue.maps,
                                     plan.nhwc_precision);
        }
        if (plan.device != DeviceKind::Cuda || epilogue.count == 0 || !fits_nhwc(epilogue.maps))
            continue;
        for (const TensorId result : step.results()) demands[result].maps = epilogue.maps;
    }
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        // The input always stays, so that a pass can be replayed.
        if (plan.kept[tensor] || tensor == Graph::kInput) of(tensor).needs_nchw = true;
    }
    for (int i = 0; i < plan.forward_steps; ++i) {
        Demand& last = demands[plan.steps[i].last()];
        last.needs_nchw |= !last.has_nhwc();
    }
    return demands;
}

/// What the kernel reads or writes of a tensor, if it prefers NHWC or not.
std::int64_t bytes_for_each(const Plan& plan, TensorId tensor, bool prefers_nhwc) {
    const bool is_nhwc =
        plan.nhwc_offsets[tensor] >= 0 && (prefers_nhwc || plan.offsets[tensor] < 0);
    return is_nhwc && plan.nhwc_precision == Precision::Half ? 2 : 4;
}

std::int64_t count_bytes(const Plan& plan, const Step& step) {
    const kernels::Footprint size = kernels::footprint(step.problem);
    // A depthwise kernel reads fp16 inputs, but keeps its few weights in fp32.
    const auto* conv = std::get_if<kernels::ConvProblem>(&step.problem);
    const bool has_half_weights =
        step.variant.precision == Precision::Half && (conv == nullptr || conv->group_inputs() > 1);
    std::int64_t bytes = size.inputs * bytes_for_each(plan, step.inputs[0], step.reads_nhwc[0]) +
                         size.weights * (has_half_weights ? 2 : 4) + size.biases * 4;
    for (const EpilogueOperand& operand : step.epilogue_operands) {
        if (operand.tensor)
            bytes += plan.count(*operand.tensor) * bytes_for_each(plan, *operand.tensor, false);
        for (const SharedTensor& constant : {operand.constant, operand.shifts})
            bytes += constant ? 4 * std::ssize(constant->values) : 0;
    }
    for (const TensorId result : step.results()) {
        if (plan.offsets[result] >= 0) bytes += 4 * size.outputs;
        if (plan.nhwc_offsets[result] >= 0)
            bytes += size.outputs * bytes_for_each(plan, result, true);
    }
    return bytes;
}

}  // namespace

void place_tensors(Plan& plan) {
    const Graph& graph = *plan.graph;
    const std::vector<Demand> demands = demands_of(plan);
    std::vector<bool> stays(demands.size());
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        if (plan.kept[tensor]) stays[graph.before_reshapes(tensor)] = true;
    }
    plan.offsets.assign(demands.size(), 0);
    plan.nhwc_offsets.assign(demands.size(), -1);
    FirstFit arena;
    FirstFit copies;
    arena.place(plan.count(Graph::kInput), kForever);
    for (int i = 0; i < plan.forward_steps; ++i) {
        Step& step = plan.steps[i];
        for (int k = 0; k < std::ssize(step.inputs) && step.variant.reads != Reads::Nchw; ++k) {
            const Demand& input = demands[graph.before_reshapes(step.inputs[k])];
            step.reads_nhwc[k] =
                input.can_be_nhwc(input_maps(step.problem, k), plan.nhwc_precision) &&
                (step.variant.reads == Reads::Nhwc || !input.needs_nchw);
        }
        for (const TensorId tensor : step.layers()) {
            const Demand& demand = demands[tensor];
            plan.offsets[tensor] =
                demand.needs_nchw
                    ? arena.place(plan.count(tensor), stays[tensor] ? kForever : demand.last_read)
                    : -1;
            if (demand.maps && demand.has_nhwc())
                plan.nhwc_offsets[tensor] =
                    copies.place(nhwc_floats(*demand.maps, plan.nhwc_precision), demand.last_read);
        }
        arena.end_step(i);
        copies.end_step(i);
    }
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        plan.offsets[tensor] = plan.offsets[graph.before_reshapes(tensor)];
        plan.nhwc_offsets[tensor] = plan.nhwc_offsets[graph.before_reshapes(tensor)];
    }
    plan.arena_floats = round_up(std::max<std::int64_t>(arena.size(), 1), Plan::kArenaRow);
    plan.nhwc_floats = copies.size();
}

void locate_buffers(const Plan& plan, Step& step) {
    step.offsets = {.input = plan.offsets[step.inputs[0]]};
    // A result that is not stored is worked on in the place of the next one that is.
    for (const TensorId result : step.results()) {
        if (step.offsets.output < 0) step.offsets.output = plan.offsets[result];
    }
    if (std::holds_alternative<kernels::PoolLcnProblem>(step.problem)) {
        step.offsets.fused = plan.offsets[step.last()];
    } else if (std::holds_alternative<kernels::AttentionProblem>(step.problem)) {
        for (const TensorId input : step.inputs)
            step.offsets.operands.push_back(plan.offsets[input]);
    } else if (step.epilogue.count == 0) {
        step.offsets.operands = plan.operand_offsets(*step.node);
    }
    step.bytes = count_bytes(plan, step);
}

}  // namespace convscope
