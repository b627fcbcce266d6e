// Depthwise convolution. A thread computes eight channels of four pixels in a row, which share the
// inputs and the weights that it loads.
#include "kernels/cuda/nhwc/chain.hpp"
#include "kernels/cuda/nhwc/variants.hpp"
#include "kernels/cuda/runtime/epilogue.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kDepthwiseThreads = 128;
constexpr int kPixels = 4;

struct Depthwise {
    ConvProblem conv;
    int strips;  ///< In a row.
    Divisor by_strips;
    int pitch;
};

/// `kStride` is that along x.
template <class Stored, int kSide, int kStride>
__global__ void __launch_bounds__(kDepthwiseThreads, 4)
    convolve_octets(const __grid_constant__ Depthwise work, OctetOrder order, const void* tensor,
                    const float* filters, const float* bias,
                    const __grid_constant__ Finisher finish) {
    const ConvProblem& conv = work.conv;
    Spot at;
    const bool exists = order.find(thread_index(), at);
    const int y = work.by_strips.divide(at.place);
    const int x = (at.place - y * work.strips) * kPixels;
    const float* weights = filters + at.channel;  // [tap][pitch]
    await_inputs();
    if (!exists) return;
    Octet sums[kPixels];
#pragma unroll
    for (int k = 0; k < kOctet; ++k) {
        const float start =
            bias && at.channel + k < conv.out_channels ? bias[at.channel + k] : 0.0F;
#pragma unroll
        for (Octet& octet : sums) octet[k] = start;
    }

    const int left = conv.x.source(x, 0);
    const Stored* image =
        static_cast<const Stored*>(tensor) + at.item * conv.in_plane() * work.pitch + at.channel;
#pragma unroll(kSide == 3 ? kSide : 1)
    for (int ky = 0; ky < kSide; ++ky) {
        constexpr int kColumns = (kPixels - 1) * kStride + kSide;
        constexpr int kChunks = sizeof(Stored) / 2;
        const int row = y * conv.y.stride - conv.y.pad + ky;
        const Stored* first = image + (row * conv.x.input + left) * work.pitch;
        const unsigned width = conv.y.contains(row) ? conv.x.input : 0;
        uint4 chunks[kColumns][kChunks];
#pragma unroll
        for (int n = 0; n < kColumns * kChunks; ++n) {
            const auto* from = reinterpret_cast<const uint4*>(first + n / kChunks * work.pitch);
            // As unsigned numbers, positions before the start also lie past the end.
            chunks[n / kChunks][n % kChunks] =
                unsigned(left + n / kChunks) < width ? from[n % kChunks] : uint4{};
        }
#pragma unroll
        for (int kx = 0; kx < kSide; ++kx) {
            Octet taps;
            load_octet(weights + (ky * kSide + kx) * work.pitch, taps);
#pragma unroll
            for (int p = 0; p < kPixels; ++p) {
                Octet values;
                load_octet(reinterpret_cast<const Stored*>(chunks[p * kStride + kx]), values);
#pragma unroll
                for (int k = 0; k < kOctet; ++k) sums[p][k] += values[k] * taps[k];
            }
        }
    }
    Places<kPixels, kOctet> places;
#pragma unroll
    for (int p = 0; p < kPixels; ++p)
        places.set(p, finish.maps(), {at.item, at.channel, y * conv.x.output + x + p},
                   x + p < conv.x.output);
    finish(places, sums);
}

/// From [channel][tap] to [tap][padded channel].
struct TapsFirst {
    int channels;
    int taps;

    std::vector<float> operator()(const float* weights) const {
        const int pitch = padded_channels(channels);
        std::vector<float> packed(std::size_t{1} * taps * pitch);
        for (int i = 0; i < channels * taps; ++i) packed[i % taps * pitch + i / taps] = weights[i];
        return packed;
    }
};

using DepthwiseKernel = decltype(&convolve_octets<float, 3, 1>);

template <class Stored>
DepthwiseKernel depthwise_kernel(int side, int stride) {
    if (stride > 2) return nullptr;
    if (side == 3)
        return stride == 1 ? convolve_octets<Stored, 3, 1> : convolve_octets<Stored, 3, 2>;
    if (side == 5)
        return stride == 1 ? convolve_octets<Stored, 5, 1> : convolve_octets<Stored, 5, 2>;
    return side == 7 && stride == 1 ? convolve_octets<Stored, 7, 1> : nullptr;
}

}  // namespace

KernelVariants octet_variants(const ConvProblem& conv) {
    const int side = conv.x.kernel;
    const Rows input = input_maps(conv);
    if (conv.groups != conv.in_channels || conv.groups != conv.out_channels ||
        conv.groups < kOctet || conv.y.kernel != side || conv.y.dilation != 1 ||
        conv.x.dilation != 1 || !fits_nhwc(input) || !fits_nhwc(output_maps(conv)))
        return {};
    const int strips = divide_up(conv.x.output, kPixels);
    const Depthwise work{conv, strips, Divisor(strips), padded_channels(conv.groups)};
    const Precision precision = this_gpu().operand_precision(conv.precision);
    const DepthwiseKernel kernel =
        (precision == Precision::Half ? depthwise_kernel<__half>
                                      : depthwise_kernel<float>)(side, conv.x.stride);
    if (kernel == nullptr) return {};
    const auto run = [=](const Buffers& buffers) {
        const void* tensor = as_nhwc(input, precision, buffers.input, buffers.nhwc[0],
                                     buffers.workspace, buffers.stream);
        const Finisher finisher(buffers, output_maps(conv));
        const OctetOrder order({conv.batch, conv.groups, conv.y.output * strips},
                               finisher.touches_nchw());
        launch(kernel, divide_up(order.threads(), kDepthwiseThreads), kDepthwiseThreads,
               buffers.stream, work, order, tensor, buffers.weights, buffers.bias, finisher);
    };
    return {{.name = "by octets",
             .summary = "Each thread filters eight channels of an NHWC input, 16 bytes at a time.",
             .run = run,
             .workspace_floats = conversion_floats(input, precision),
             .packing = Packing(TapsFirst{conv.groups, conv.taps()}),
             .precision = precision,
             .reads = Reads::Nhwc,
             .has_epilogue = true}};
}

}  // namespace convscope::kernels::cuda
