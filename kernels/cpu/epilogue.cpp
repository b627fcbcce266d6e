// An epilogue takes a block of values through all its steps, within the first-level cache.
#include "kernels/cpu/epilogue.hpp"

#include <algorithm>
#include <array>

#include "kernels/common/overflow.hpp"
#include "kernels/cpu/runs.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

using Kind = EpilogueStep::Kind;
using Operand = EpilogueStep::Operand;

constexpr int kBlockValues = 1024;

struct Block {
    int first;
    int count;
    const float* in;
    float* out;
};

void combine(const EpilogueStep& step, Strip operand, Block block) {
    const Strip own{block.in, 1};
    combine_run(step.arithmetic, step.is_swapped ? operand : own, step.is_swapped ? own : operand,
                block.count, block.out);
}

/// Cuts the block where the channel changes or, if the planes are single values, the item.
void apply_by_channel(const EpilogueStep& step, const Rows& maps, Block rest) {
    const bool is_along_channels = maps.inner == 1;
    const int length = is_along_channels ? maps.length : maps.inner;
    while (rest.count > 0) {
        const int plane = rest.first / maps.inner;
        const int index = step.operand == Operand::EachPlane ? plane : plane % maps.length;
        const int count = std::min(rest.count, length - rest.first % length);
        if (step.kind == Kind::Binary) {
            combine(step, {step.values + index, is_along_channels ? 1 : 0},
                    {rest.first, count, rest.in, rest.out});
        } else if (is_along_channels) {
            for (int i = 0; i < count; ++i)
                rest.out[i] = rest.in[i] * step.values[index + i] + step.shifts[index + i];
        } else {
            scale_run(rest.in, count, step.values[index], step.shifts[index], rest.out);
        }
        rest = {rest.first + count, rest.count - count, rest.in + count, rest.out + count};
    }
}

void apply(const EpilogueStep& step, const Rows& maps, const float* recalled, Block block) {
    switch (step.kind) {
        case Kind::Copy:
            if (block.in != block.out) std::copy_n(block.in, block.count, block.out);
            return;
        case Kind::Relu: return rectify_run(block.in, block.count, block.out);
        case Kind::Unary: return map_run(step.unary_op, block.in, block.count, block.out);
        case Kind::Scale: return apply_by_channel(step, maps, block);
        case Kind::Binary: break;
    }
    switch (step.operand) {
        case Operand::OneValue: return combine(step, {step.values, 0}, block);
        case Operand::Whole: return combine(step, {step.values + block.first, 1}, block);
        case Operand::Recalled: return combine(step, {recalled, 1}, block);
        case Operand::EachChannel:
        case Operand::EachPlane: return apply_by_channel(step, maps, block);
    }
}

void finish_block(const Epilogue& epilogue, const float* values, int first, int count) {
    // NOLINTBEGIN(*-member-init): each is written before it is read
    alignas(64) std::array<float, kBlockValues> passing;
    alignas(64) std::array<float, kBlockValues> held;
    // NOLINTEND(*-member-init)
    const float* recalled = nullptr;
    for (const EpilogueStep& step : epilogue.all()) {
        float* out = step.result.nchw ? step.result.nchw + first : passing.data();
        if (step.kind != Kind::Copy || step.result.nchw || step.overflows) {
            apply(step, epilogue.maps, recalled, {first, count, values, out});
            if (step.overflows) std::transform(out, out + count, out, overflow_half);
            values = out;
        }
        if (!step.is_recalled) continue;
        // A result that is not stored lies where a later step will write.
        if (!step.result.nchw) std::copy_n(values, count, held.data());
        recalled = step.result.nchw ? values : held.data();
    }
}

void finish_run(const Epilogue& epilogue, const float* tensor, int first, int count) {
    for (int start = first; start < first + count; start += kBlockValues)
        finish_block(epilogue, tensor + start, start,
                     std::min(kBlockValues, first + count - start));
}

void run_chain(const ChainProblem& chain, const Buffers& buffers) {
    for_each_run(chain.output_count(), chain.output_count(), [&](int first, int count) {
        if (buffers.epilogue) return finish_run(*buffers.epilogue, buffers.input, first, count);
        std::copy_n(buffers.input + first, count, buffers.output + first);
    });
}

}  // namespace

void finish(const Buffers& buffers, int first, int count) {
    if (buffers.epilogue) finish_run(*buffers.epilogue, buffers.output, first, count);
}

KernelVariants variants_for(const ChainProblem& chain) {
    return with_epilogues(only(
        "by block", "Takes each block of values through all the layers while it is in the cache.",
        run_chain, chain));
}

}  // namespace convscope::kernels::cpu
