// A 3-D convolution runs on the 2-D kernels, a few slices at a time. The input slices under one
// output slice become extra channels, and the weights [o,i,kz,ky,kx] already lie in that order.
#pragma once

#include <functional>

#include "kernels/common/scalar.hpp"
#include "kernels/common/variant.hpp"

namespace convscope::kernels {

/// Copies between a volume [n,c,z.input,plane] and a stack [slice,c,z.kernel,plane], whose slices
/// count through z.output and then the batch.
struct CopySlices {
    enum class Way : std::uint8_t { ToStack, ToVolume, AddToVolume };

    Way way;
    Axis z;
    int channels;
    int plane;
    int run;  ///< The values that one call takes.
    int first;
    int slices;  ///< In the stack. Those from `end` on are zeros.
    int end;
    const float* from;
    float* to;

    constexpr int runs() const { return divide_up(plane, run); }
    /// Windows overlap, so one thread adds all the slices for its place.
    constexpr int count() const {
        return (way == Way::AddToVolume ? 1 : slices) * channels * runs();
    }
    CONVSCOPE_SCALAR void operator()(int i) const {
        const int start = i % runs() * run;
        const int length = plane - start < run ? plane - start : run;
        const int channel = i / runs() % channels;
        if (way != Way::AddToVolume) return copy(i / runs() / channels, channel, start, length);
        for (int slice = 0; slice < slices; ++slice) copy(slice, channel, start, length);
    }
    CONVSCOPE_SCALAR void copy(int slice, int channel, int start, int length) const {
        for (int tap = 0; tap < z.kernel; ++tap) {
            const int source = z.source((first + slice) % z.output, tap);
            const int stacked = ((slice * channels + channel) * z.kernel + tap) * plane + start;
            if (first + slice >= end || !z.contains(source)) {
                for (int k = 0; k < length && way == Way::ToStack; ++k) to[stacked + k] = 0;
                continue;
            }
            const int whole =
                (((first + slice) / z.output * channels + channel) * z.input + source) * plane +
                start;
            const float* in = from + (way == Way::ToStack ? whole : stacked);
            float* out = to + (way == Way::ToStack ? stacked : whole);
            for (int k = 0; k < length; ++k)
                out[k] = way == Way::AddToVolume ? out[k] + in[k] : in[k];
        }
    }
};

/// Calls `visit(input, weight)` with the places of each product in one output value.
template <class Visit>
void for_each_term(const VolumeConvProblem& conv, int output, Visit visit) {
    const ConvProblem& flat = conv.planar;
    const bool spreads = conv.is_transposed;
    const int taps = conv.z.kernel * flat.taps();
    const int sources = spreads ? flat.group_outputs() : flat.group_inputs();
    const int siblings = spreads ? flat.group_inputs() : flat.group_outputs();
    for (int term = 0; term < sources * taps; ++term) {
        int map = output;
        int tap = term;
        int place = 0;
        int voxels = 1;
        bool is_inside = true;
        for (const Axis& axis : {flat.x, flat.y, conv.z}) {
            const int own = spreads ? axis.input : axis.output;
            const int other = spreads ? axis.output : axis.input;
            const int from = spreads ? axis.reader(map % own, tap % axis.kernel)
                                     : axis.source(map % own, tap % axis.kernel);
            is_inside &= from >= 0 && from < other;
            place += from * voxels;
            voxels *= other;
            map /= own;
            tap /= axis.kernel;
        }
        const int source = map / siblings * sources + tap;
        const int filter = (spreads ? source : map) % flat.out_channels;
        const int kernel = spreads ? map % siblings : tap;
        if (is_inside)
            visit(source * voxels + place,
                  (filter * flat.group_inputs() + kernel) * taps + term % taps);
    }
}

/// The 2-D variants for a problem, of its backward pass if the flag is set.
using PlanarVariants = std::function<KernelVariants(const ConvProblem&, bool is_backward)>;

KernelVariants volume_variants(DeviceKind device, const VolumeConvProblem& conv, bool adds_bias,
                               const PlanarVariants& planar);

}  // namespace convscope::kernels
