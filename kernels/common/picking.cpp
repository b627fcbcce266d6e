#include "kernels/common/picking.hpp"

#include "kernels/common/each.hpp"

namespace convscope::kernels {
namespace {

constexpr std::string_view kLooksUp = "Each value looks up its own index.";
constexpr std::string_view kInOrder =
    "Each row takes its updates in order, so ties always fall alike.";

/// The gradient of the indices is zero.
template <class Work>
auto back_to_values(DeviceKind device, const Picks& picks, Work work) {
    return [=](const Buffers& b) {
        if (b.operand == 0) return run_each(device, work(b), b.stream);
        run_each(device, FillValues{picks.indices.extent(), b.output}, b.stream);
    };
}

}  // namespace

KernelVariants picking_variants(DeviceKind device, const GatherProblem& gather) {
    return {{"by value", kLooksUp, [=](const Buffers& b) {
                 run_each(device,
                          GatherValues{gather.picks, b.operands[0], b.operands[1], b.output},
                          b.stream);
             }}};
}

KernelVariants picking_variants(DeviceKind device, const ScatterProblem& scatter) {
    return {{"by row", kInOrder, [=](const Buffers& b) {
                 run_each(device, ScatterRows{scatter, b.operands[0], b.operands[1], b.output},
                          b.stream);
             }}};
}

KernelVariants backward_picking_variants(DeviceKind device, const GatherProblem& gather) {
    const ScatterProblem sums{gather.picks, ScatterProblem::Combine::Add};
    const auto work = [sums](const Buffers& b) {
        return ScatterRows{sums, b.input, b.operands[1], b.output, true};
    };
    return {{"by row", kInOrder, back_to_values(device, gather.picks, work)}};
}

KernelVariants backward_picking_variants(DeviceKind device, const ScatterProblem& scatter) {
    const auto work = [scatter](const Buffers& b) {
        return GatherValues{scatter.picks,   b.input,       b.operands[1],   b.output,
                            scatter.combine, b.operands[0], b.forward_output};
    };
    return {{"by value", kLooksUp, back_to_values(device, scatter.picks, work)}};
}

}  // namespace convscope::kernels
