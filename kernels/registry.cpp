#include "kernels/registry.hpp"

#include <algorithm>
#include <iterator>
#include <type_traits>

#include "kernels/common/picking.hpp"
#include "kernels/common/volume_conv.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cuda/runtime/this_gpu.hpp"
#include "kernels/cuda/variants.hpp"
#include "kernels/reference/reference.hpp"

namespace convscope::kernels {
namespace {

template <class TypedProblem>
KernelVariants reference_variants(const TypedProblem& problem) {
    return {{.name = "reference",
             .summary = "Plain loops in double precision.",
             .run = [problem](const Buffers& buffers) { reference::run(problem, buffers); },
             .has_epilogue = std::is_same_v<TypedProblem, ChainProblem>}};
}

template <class TypedProblem>
KernelVariants backward_reference_variants(const TypedProblem& problem) {
    return {
        {.name = "reference",
         .summary = "Plain loops in double precision.",
         .run = [problem](const Buffers& buffers) { reference::run_backward(problem, buffers); }}};
}

template <class TypedProblem>
KernelVariants typed_variants(DeviceKind device, const TypedProblem& problem) {
    if (device == DeviceKind::Cpu) return cpu::variants_for(problem);
    if (device == DeviceKind::Reference) return reference_variants(problem);
#if CONVSCOPE_WITH_CUDA
    return cuda::variants_for(problem);
#else
    return {};
#endif
}

template <class TypedProblem>
KernelVariants typed_backward_variants(DeviceKind device, const TypedProblem& problem) {
    if (device == DeviceKind::Cpu) return cpu::backward_variants_for(problem);
    if (device == DeviceKind::Reference) return backward_reference_variants(problem);
#if CONVSCOPE_WITH_CUDA
    return cuda::backward_variants_for(problem);
#else
    return {};
#endif
}

KernelVariants typed_variants(DeviceKind device, const TransposedConvProblem& transposed) {
    const ConvProblem& mirror = transposed.mirror;
    const StridedIndex planes{3,
                              {mirror.batch, mirror.in_channels, mirror.in_plane()},
                              {mirror.in_channels * mirror.in_plane(), mirror.in_plane(), 1}};
    const BinaryProblem add_bias{Arithmetic::Add,
                                 {planes, StridedIndex{3, planes.sizes, {0, 1, 0}}}};
    KernelVariants variants = typed_backward_variants(device, mirror);
    for (Variant& variant : variants) {
        variant.run = [spread = variant.run,
                       add = typed_variants(device, add_bias).back().run](const Buffers& buffers) {
            spread(buffers);
            const std::array<const float*, 2> operands{buffers.output, buffers.bias};
            add({.output = buffers.output, .stream = buffers.stream, .operands = operands.data()});
        };
    }
    return variants;
}

KernelVariants typed_backward_variants(DeviceKind device, const TransposedConvProblem& transposed) {
    KernelVariants variants = typed_variants(device, transposed.mirror);
    std::erase_if(variants, [](const Variant& variant) { return !variant.keeps_ties; });
    for (Variant& variant : variants) {
        variant.run = [convolve = variant.run](Buffers buffers) {
            buffers.bias = nullptr;
            convolve(buffers);
        };
    }
    return variants;
}

PlanarVariants planar_on(DeviceKind device) {
    return [device](const ConvProblem& conv, bool is_backward) {
        return is_backward ? typed_backward_variants(device, conv) : typed_variants(device, conv);
    };
}

KernelVariants typed_variants(DeviceKind device, const VolumeConvProblem& conv) {
    if (device == DeviceKind::Reference) return reference_variants(conv);
    return volume_variants(device, conv, true, planar_on(device));
}

KernelVariants typed_backward_variants(DeviceKind device, const VolumeConvProblem& conv) {
    if (device == DeviceKind::Reference) return backward_reference_variants(conv);
    return volume_variants(device, {conv.planar, conv.z, !conv.is_transposed}, false,
                           planar_on(device));
}

template <class TypedProblem>
concept PickingProblem = requires(TypedProblem problem) { problem.picks; };

template <PickingProblem Picking>
KernelVariants typed_variants(DeviceKind device, const Picking& problem) {
    return device == DeviceKind::Reference ? reference_variants(problem)
                                           : picking_variants(device, problem);
}

template <PickingProblem Picking>
KernelVariants typed_backward_variants(DeviceKind device, const Picking& problem) {
    return device == DeviceKind::Reference ? backward_reference_variants(problem)
                                           : backward_picking_variants(device, problem);
}

KernelVariants typed_backward_variants(DeviceKind /*device*/, const TopKProblem& /*top*/) {
    return {};
}

KernelVariants typed_variants(DeviceKind device, const PoolLcnProblem& both) {
    const KernelVariants pools = typed_variants(device, both.pool);
    if (pools.empty()) return {};
    const auto in_turn =
        [pool = pools.back().run,
         lcn = typed_variants(device, both.lcn()).back().run](const Buffers& buffers) {
            float* pooled = buffers.output == buffers.fused ? buffers.workspace : buffers.output;
            pool({.input = buffers.input, .output = pooled, .stream = buffers.stream});
            lcn({.input = pooled, .output = buffers.fused, .stream = buffers.stream});
        };
    KernelVariants variants{{"two kernels", "Pools, then reads the result again to normalise it.",
                             in_turn, both.pool.output_count()}};
#if CONVSCOPE_WITH_CUDA
    if (device == DeviceKind::Cuda)
        std::ranges::move(cuda::variants_for(both), std::back_inserter(variants));
#endif
    return variants;
}

/// The backward pass goes through its layers one by one.
template <FusedProblem Fused>
KernelVariants typed_backward_variants(DeviceKind /*device*/, const Fused& /*problem*/) {
    return {};
}

}  // namespace

KernelVariants backward_variants_for(DeviceKind device, const Problem& problem) {
    return std::visit(
        [device](const auto& typed) { return typed_backward_variants(device, typed); }, problem);
}

KernelVariants variants_for(DeviceKind device, const Problem& problem) {
    return std::visit([device](const auto& typed) { return typed_variants(device, typed); },
                      problem);
}

Variant followed_by_epilogue(DeviceKind device, Variant variant) {
    if (variant.has_epilogue) return variant;
    variant.has_epilogue = true;
    variant.run = [device, alone = variant.run](const Buffers& buffers) {
        Buffers again = buffers;
        again.epilogue = nullptr;
        alone(again);
        if (buffers.epilogue == nullptr) return;
        const Variant chain = variants_for(device, ChainProblem{buffers.epilogue->maps}).back();
        again = buffers;
        again.input = buffers.output;
        again.nhwc = {};
        chain.run(again);
    };
    return variant;
}

Precision nhwc_precision(DeviceKind device, Precision wanted) {
#if CONVSCOPE_WITH_CUDA
    if (device == DeviceKind::Cuda) return cuda::this_gpu().operand_precision(wanted);
#endif
    return device == DeviceKind::Cuda ? wanted : Precision::Full;
}

void channel_statistics([[maybe_unused]] DeviceKind device, const float* values, int channels,
                        int plane, ChannelStatistics* out, [[maybe_unused]] CUstream_st* stream,
                        bool is_interleaved) {
#if CONVSCOPE_WITH_CUDA
    if (device == DeviceKind::Cuda)
        return cuda::channel_statistics(values, channels, plane, out, stream, is_interleaved);
#endif
    cpu::channel_statistics(values, channels, plane, out, is_interleaved);
}

void occlude([[maybe_unused]] DeviceKind device, const OcclusionProblem& problem,
             const float* image, const Square* squares, float* output,
             [[maybe_unused]] CUstream_st* stream) {
#if CONVSCOPE_WITH_CUDA
    if (device == DeviceKind::Cuda) return cuda::occlude(problem, image, squares, output, stream);
#endif
    cpu::occlude(problem, image, squares, output);
}

}  // namespace convscope::kernels
