// An epilogue, one whole layer after another.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

StridedIndex index_of(EpilogueStep::Operand operand, const Rows& maps) {
    using enum EpilogueStep::Operand;
    StridedIndex index{3, {maps.outer, maps.length, maps.inner}};
    if (operand == EachChannel) index.strides = {0, 1, 0};
    if (operand == EachPlane) index.strides = {maps.length, 1, 0};
    if (operand == Whole || operand == Recalled)
        index.strides = {maps.length * maps.inner, maps.inner, 1};
    return index;
}

void run_step(const EpilogueStep& step, const Rows& maps, const float* recalled, float* values) {
    using enum EpilogueStep::Kind;
    using Operand = EpilogueStep::Operand;
    Buffers buffers{.input = values, .weights = step.values, .bias = step.shifts, .output = values};
    if (step.kind == Relu) run(ReluProblem{maps.count()}, buffers);
    if (step.kind == Unary) run(UnaryProblem{maps.count(), step.unary_op}, buffers);
    if (step.kind == Scale) run(ScaleProblem{maps}, buffers);
    if (step.kind != Binary) return;
    BinaryProblem binary{step.arithmetic,
                         {index_of(Operand::Whole, maps), index_of(step.operand, maps)}};
    std::array<const float*, 2> operands{
        values, step.operand == Operand::Recalled ? recalled : step.values};
    if (step.is_swapped) {
        std::ranges::reverse(binary.indexers);
        std::ranges::reverse(operands);
    }
    buffers.operands = operands.data();
    run(binary, buffers);
}

}  // namespace

void run(const ChainProblem& chain, const Buffers& buffers) {
    std::vector<float> values(buffers.input, buffers.input + chain.output_count());
    if (buffers.epilogue == nullptr) {
        std::ranges::copy(values, buffers.output);
        return;
    }
    std::vector<float> recalled;
    for (const EpilogueStep& step : buffers.epilogue->all()) {
        run_step(step, chain.maps, recalled.data(), values.data());
        for (float& value : values) {
            if (step.overflows && std::abs(value) >= 65520) value *= INFINITY;
        }
        if (step.is_recalled) recalled = values;
        if (step.result.nchw) std::ranges::copy(values, step.result.nchw);
    }
}

}  // namespace convscope::kernels::reference
