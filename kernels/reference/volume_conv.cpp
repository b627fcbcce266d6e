#include <algorithm>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

/// Calls `visit(input, output, weight)` with the places of each product of the plain convolution.
template <class Visit>
void for_each_product(const VolumeConvProblem& conv, Visit visit) {
    const ConvProblem& flat = conv.planar;
    const int voxels = conv.z.output * flat.out_plane();
    const int taps = conv.z.kernel * flat.taps();
    for (int out = 0; out < flat.batch * flat.out_channels * voxels; ++out) {
        const int map = out / voxels;
        for (int term = 0; term < flat.group_inputs() * taps; ++term) {
            const int z = conv.z.source(out % voxels / flat.out_plane(), term % taps / flat.taps());
            const int y = flat.y.source(out % flat.out_plane() / flat.x.output,
                                        term % flat.taps() / flat.x.kernel);
            const int x = flat.x.source(out % flat.x.output, term % flat.x.kernel);
            if (!conv.z.contains(z) || !flat.y.contains(y) || !flat.x.contains(x)) continue;
            const int source = map / flat.group_outputs() * flat.group_inputs() + term / taps;
            visit(((source * conv.z.input + z) * flat.y.input + y) * flat.x.input + x, out,
                  map % flat.out_channels * flat.group_inputs() * taps + term);
        }
    }
}

void convolve_volume(const VolumeConvProblem& conv, const Buffers& buffers, const float* bias) {
    std::vector<double> sums(conv.output_count());
    for_each_product(conv, [&](int in, int out, int weight) {
        if (conv.is_transposed) std::swap(in, out);
        sums[out] += double{buffers.input[in]} * buffers.weights[weight];
    });
    const int channels = conv.is_transposed ? conv.planar.in_channels : conv.planar.out_channels;
    const int voxels = conv.output_count() / conv.planar.batch / channels;
    for (int i = 0; i < conv.output_count(); ++i)
        buffers.output[i] = static_cast<float>(sums[i] + (bias ? bias[i / voxels % channels] : 0));
}

}  // namespace

void run(const VolumeConvProblem& conv, const Buffers& buffers) {
    convolve_volume(conv, buffers, buffers.bias);
}

void run_backward(const VolumeConvProblem& conv, const Buffers& buffers) {
    convolve_volume({conv.planar, conv.z, !conv.is_transposed}, buffers, nullptr);
}

}  // namespace convscope::kernels::reference
