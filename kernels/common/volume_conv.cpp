#include "kernels/common/volume_conv.hpp"

#include <algorithm>

#include "kernels/common/each.hpp"
#include "kernels/common/picking.hpp"

namespace convscope::kernels {
namespace {

/// How many slices are stacked at once: a CPU wants them in its cache, and a GPU enough to fill it.
int slices_at_once(DeviceKind device, const VolumeConvProblem& conv) {
    const Footprint one = footprint(conv.slices(1));
    const std::int64_t room = device == DeviceKind::Cuda ? 1 << 26 : 1 << 20;
    const int all = conv.planar.batch * conv.z.output;
    const auto most =
        static_cast<int>(std::clamp<std::int64_t>(room / (one.inputs + one.outputs), 1, all));
    return divide_up(all, divide_up(all, most));
}

std::int64_t aligned(std::int64_t floats) {
    return divide_up<std::int64_t>(floats, 64) * 64;
}

struct SliceBySlice {
    DeviceKind device;
    VolumeConvProblem conv;
    int slices;
    bool adds_bias;
    std::function<void(const Buffers&)> planar;

    std::int64_t stacks() const {
        const Footprint size = footprint(conv.slices(slices));
        return aligned(size.inputs) + aligned(size.outputs);
    }

    /// For the side with the windows, or for the side with their sums.
    void copy(CopySlices::Way way, bool of_windows, int first, const float* from, float* to,
              CUstream_st* stream) const {
        const ConvProblem& flat = conv.planar;
        run_each(device,
                 CopySlices{way, of_windows ? conv.z : Axis{conv.z.output, conv.z.output},
                            of_windows ? flat.in_channels : flat.out_channels,
                            of_windows ? flat.in_plane() : flat.out_plane(),
                            device == DeviceKind::Cuda ? 1 : 32, first, slices,
                            flat.batch * conv.z.output, from, to},
                 stream);
    }

    void operator()(const Buffers& b) const {
        using enum CopySlices::Way;
        const bool spreads = conv.is_transposed;
        const Footprint size = footprint(conv.slices(slices));
        float* in = b.workspace;
        float* out = in + aligned(spreads ? size.outputs : size.inputs);
        const float* bias = adds_bias ? b.bias : nullptr;
        if (spreads) {
            run_each(device,
                     FillValues{conv.output_count(), b.output, bias,
                                conv.z.input * conv.planar.in_plane(), conv.planar.in_channels},
                     b.stream);
        }
        for (int first = 0; first < conv.planar.batch * conv.z.output; first += slices) {
            copy(ToStack, !spreads, first, b.input, in, b.stream);
            planar({.input = in,
                    .weights = b.weights,
                    .bias = spreads ? nullptr : bias,
                    .output = out,
                    .workspace = b.workspace + stacks(),
                    .stream = b.stream});
            copy(spreads ? AddToVolume : ToVolume, spreads, first, out, b.output, b.stream);
        }
    }
};

}  // namespace

KernelVariants volume_variants(DeviceKind device, const VolumeConvProblem& conv, bool adds_bias,
                               const PlanarVariants& planar) {
    const int slices = slices_at_once(device, conv);
    KernelVariants variants = planar(conv.slices(slices), conv.is_transposed);
    for (Variant& variant : variants) {
        const SliceBySlice run{device, conv, slices, adds_bias, variant.run};
        variant.workspace_floats += run.stacks();
        variant.run = run;
        variant.reads = Reads::Nchw;
        variant.has_epilogue = false;
    }
    return variants;
}

}  // namespace convscope::kernels
