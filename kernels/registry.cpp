#include "kernels/registry.hpp"

#include <algorithm>
#include <iterator>

#include "kernels/cpu/variants.hpp"
#include "kernels/cuda/variants.hpp"
#include "kernels/reference/reference.hpp"

namespace convscope::kernels {
namespace {

template <class TypedProblem>
Ladder typed_ladder(Device device, const TypedProblem& problem) {
    if (device == Device::Cpu) return cpu::ladder(problem);
    if (device == Device::Reference) {
        return {{.name = "reference",
                 .summary = "Plain loops in double precision.",
                 .run = [problem](const Buffers& buffers) { reference::run(problem, buffers); }}};
    }
#if CONVSCOPE_WITH_CUDA
    return cuda::ladder(problem);
#else
    return {};
#endif
}

template <class TypedProblem>
Ladder typed_backward_ladder(Device device, const TypedProblem& problem) {
    if (device == Device::Cpu) return cpu::backward_ladder(problem);
    if (device == Device::Reference) {
        return {{.name = "reference",
                 .summary = "Plain loops in double precision.",
                 .run = [problem](const Buffers& buffers) {
                     reference::run_backward(problem, buffers);
                 }}};
    }
#if CONVSCOPE_WITH_CUDA
    return cuda::backward_ladder(problem);
#else
    return {};
#endif
}

Ladder typed_ladder(Device device, const TransposedConvProblem& transposed) {
    const ConvProblem& mirror = transposed.mirror;
    const Walk planes{3,
                      {mirror.batch, mirror.in_channels, mirror.in_plane()},
                      {mirror.in_channels * mirror.in_plane(), mirror.in_plane(), 1}};
    const BinaryProblem add_bias{Arithmetic::Add, {planes, Walk{3, planes.sizes, {0, 1, 0}}}};
    Ladder rungs = typed_backward_ladder(device, mirror);
    for (Variant& rung : rungs) {
        rung.run = [spread = rung.run,
                    add = typed_ladder(device, add_bias).back().run](const Buffers& buffers) {
            spread(buffers);
            const std::array<const float*, 2> operands{buffers.output, buffers.bias};
            add({.output = buffers.output, .stream = buffers.stream, .operands = operands.data()});
        };
    }
    return rungs;
}

Ladder typed_backward_ladder(Device device, const TransposedConvProblem& transposed) {
    Ladder rungs = typed_ladder(device, transposed.mirror);
    for (Variant& rung : rungs) {
        rung.run = [convolve = rung.run](Buffers buffers) {
            buffers.bias = nullptr;
            convolve(buffers);
        };
    }
    return rungs;
}

Ladder typed_ladder(Device device, const PoolLcnProblem& both) {
    const Ladder pools = typed_ladder(device, both.pool);
    if (pools.empty()) return {};
    const auto in_turn = [pool = pools.back().run,
                          lcn =
                              typed_ladder(device, both.lcn()).back().run](const Buffers& buffers) {
        float* pooled = buffers.output == buffers.fused ? buffers.workspace : buffers.output;
        pool({.input = buffers.input, .output = pooled, .stream = buffers.stream});
        lcn({.input = pooled, .output = buffers.fused, .stream = buffers.stream});
    };
    Ladder rungs{{"two kernels", "Pools, then reads the result again to normalise it.", in_turn,
                  both.pool.output_count()}};
#if CONVSCOPE_WITH_CUDA
    if (device == Device::Cuda) std::ranges::move(cuda::ladder(both), std::back_inserter(rungs));
#endif
    return rungs;
}

Ladder typed_backward_ladder(Device /*device*/, const PoolLcnProblem& /*both*/) {
    return {};
}

}  // namespace

Ladder backward_ladder(Device device, const Problem& problem) {
    return std::visit([device](const auto& typed) { return typed_backward_ladder(device, typed); },
                      problem);
}

Ladder ladder(Device device, const Problem& problem) {
    return std::visit([device](const auto& typed) { return typed_ladder(device, typed); }, problem);
}

}  // namespace convscope::kernels
