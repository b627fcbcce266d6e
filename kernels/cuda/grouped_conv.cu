// Depthwise and thinly grouped convolution.
//   strips  depthwise: a thread computes a column of outputs, which share the rows that they read
//   direct  a thread computes several of a group's channels at several pixels, with the group's
//           weights in shared memory; each load then serves 4 to 16 products
#include <algorithm>

#include "kernels/cuda/grouped_conv.hpp"
#include "kernels/cuda/runtime/epilogue.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kGroupThreads = 128;

struct Strips {
    Divisor by_width;
    Divisor by_strips;
    Divisor by_channels;
    int in_plane;  ///< Strips, one below another.
    int count;
};

template <int kSide, int kStride, int kRows>
__global__ void __launch_bounds__(kGroupThreads)
    convolve_strips(const __grid_constant__ ConvProblem conv, Strips strips, Buffers buffers,
                    const __grid_constant__ Finisher finish) {
    const int index = min(thread_index(), strips.count - 1);
    const int line = strips.by_width.divide(index);
    const int x = index - line * conv.x.output;
    const int plane = strips.by_strips.divide(line);
    const int top = (line - plane * strips.in_plane) * kRows;
    const int item = strips.by_channels.divide(plane);
    const int channel = plane - item * conv.out_channels;
    Places<kRows, 1> places;
#pragma unroll
    for (int i = 0; i < kRows; ++i)
        places.set(i, finish.maps(), {item, channel, (top + i) * conv.x.output + x},
                   top + i < conv.y.output);
    if (top + x == 0) finish.prefetch_constants(channel);
    float weights[kSide * kSide];
#pragma unroll
    for (int k = 0; k < kSide * kSide; ++k)
        weights[k] = buffers.weights[channel * kSide * kSide + k];
    const float bias = buffers.bias ? buffers.bias[channel] : 0.0F;
    await_inputs();
    if (thread_index() >= strips.count) return;

    const int left = x * kStride - conv.x.pad;
    const int first_row = top * kStride - conv.y.pad;
    const float* corner = buffers.input + plane * conv.in_plane() + first_row * conv.x.input + left;
    float sums[kRows][1] = {};
#pragma unroll
    for (int row = 0; row < (kRows - 1) * kStride + kSide; ++row) {
#pragma unroll
        for (int kx = 0; kx < kSide; ++kx) {
            const bool is_inside = conv.y.contains(first_row + row) && conv.x.contains(left + kx);
            const float value = is_inside ? corner[row * conv.x.input + kx] : 0.0F;
#pragma unroll
            for (int i = 0; i < kRows; ++i) {
                const int ky = row - i * kStride;
                if (ky >= 0 && ky < kSide) sums[i][0] += value * weights[ky * kSide + kx];
            }
        }
    }
#pragma unroll
    for (int i = 0; i < kRows; ++i) sums[i][0] += bias;
    finish(places, sums);
}

using StripKernel = void (*)(ConvProblem, Strips, Buffers, Finisher);

template <int kRows>
StripKernel strip_kernel_for(int side, int stride) {
    if (side == 3) return stride == 1 ? convolve_strips<3, 1, kRows> : convolve_strips<3, 2, kRows>;
    if (side == 5) return stride == 1 ? convolve_strips<5, 1, kRows> : convolve_strips<5, 2, kRows>;
    return side == 7 && stride == 1 ? convolve_strips<7, 1, kRows> : nullptr;
}

KernelVariants strip_variants(const ConvProblem& conv) {
    constexpr int kShort = 2;
    constexpr int kLong = 7;
    const auto& [y, x] = std::pair(conv.y, conv.x);
    if (conv.groups != conv.in_channels || conv.groups != conv.out_channels ||
        y.kernel != x.kernel || y.stride != x.stride || x.stride > 2 || y.dilation != 1 ||
        x.dilation != 1)
        return {};
    const int rows = y.output >= kLong && fills_gpu(conv.output_count() / kLong) ? kLong : kShort;
    const StripKernel kernel =
        (rows == kLong ? strip_kernel_for<kLong> : strip_kernel_for<kShort>)(x.kernel, x.stride);
    if (kernel == nullptr) return {};
    const int in_plane = divide_up(y.output, rows);
    const Strips strips{Divisor(x.output), Divisor(in_plane), Divisor(conv.out_channels), in_plane,
                        conv.batch * conv.out_channels * in_plane * x.output};
    return {
        {"strips", "Each thread keeps its filter in registers, and computes a column of outputs.",
         [=](const Buffers& buffers) {
             launch(kernel, divide_up(strips.count, kGroupThreads), kGroupThreads, buffers.stream,
                    conv, strips, buffers, Finisher(buffers, output_maps(conv)));
         }}};
}

struct Places3x3 {
    Divisor by_plane;
    Divisor by_width;
};

// Grid: the pixels of all images x sets of kChannels output channels. The filters are 3x3.
template <int kChannels, int kPixels>
__global__ void __launch_bounds__(kGroupThreads)
    convolve_groups(const __grid_constant__ ConvProblem conv, Places3x3 by, Buffers buffers) {
    constexpr int kTaps = 9;
    extern __shared__ float4 filters[];  // [depth][kChannels]
    const int first_channel = blockIdx.y * kChannels;
    const int depth = conv.group_inputs() * kTaps;
    for (int i = threadIdx.x; i < depth * kChannels; i += kGroupThreads)
        reinterpret_cast<float*>(filters)[i] =
            buffers.weights[(first_channel + i % kChannels) * depth + i / kChannels];

    const int first_input = first_channel / conv.group_outputs() * conv.group_inputs();
    int corners[kPixels];
    int outputs[kPixels];
    unsigned inside[kPixels];  // A bit for each tap.
    float sums[kPixels][kChannels];
#pragma unroll
    for (int p = 0; p < kPixels; ++p) {
        const int pixel = (blockIdx.x * kPixels + p) * kGroupThreads + threadIdx.x;
        const int image = by.by_plane.divide(pixel);
        const int place = pixel - image * conv.out_plane();
        const int y = by.by_width.divide(place);
        const int x = place - y * conv.x.output;
        const bool exists = image < conv.batch;
        corners[p] = exists ? (image * conv.in_channels + first_input) * conv.in_plane() +
                                  conv.y.source(y, 0) * conv.x.input + conv.x.source(x, 0)
                            : 0;
        outputs[p] =
            exists ? (image * conv.out_channels + first_channel) * conv.out_plane() + place : -1;
        inside[p] = 0;
#pragma unroll
        for (int tap = 0; tap < kTaps; ++tap) {
            if (exists && conv.y.contains(conv.y.source(y, tap / 3)) &&
                conv.x.contains(conv.x.source(x, tap % 3)))
                inside[p] |= 1U << tap;
        }
#pragma unroll
        for (int c = 0; c < kChannels; ++c)
            sums[p][c] = buffers.bias ? buffers.bias[first_channel + c] : 0.0F;
    }
    __syncthreads();
    await_inputs();

    const int row_step = conv.y.dilation * conv.x.input;
#pragma unroll(kPixels == 1 ? 4 : 1)
    for (int in = 0; in < conv.group_inputs(); ++in) {
        const float* plane = buffers.input + in * conv.in_plane();
#pragma unroll
        for (int tap = 0; tap < kTaps; ++tap) {
            float values[kPixels];
#pragma unroll
            for (int p = 0; p < kPixels; ++p)
                values[p] = inside[p] >> tap & 1
                                ? plane[corners[p] + tap / 3 * row_step + tap % 3 * conv.x.dilation]
                                : 0.0F;
#pragma unroll
            for (int c = 0; c < kChannels; c += 4) {
                const float4 w = filters[((in * kTaps + tap) * kChannels + c) / 4];
#pragma unroll
                for (int p = 0; p < kPixels; ++p) {
                    sums[p][c] += values[p] * w.x;
                    sums[p][c + 1] += values[p] * w.y;
                    sums[p][c + 2] += values[p] * w.z;
                    sums[p][c + 3] += values[p] * w.w;
                }
            }
        }
    }
#pragma unroll
    for (int p = 0; p < kPixels; ++p) {
#pragma unroll
        for (int c = 0; c < kChannels; ++c) {
            if (outputs[p] >= 0) buffers.output[outputs[p] + c * conv.out_plane()] = sums[p][c];
        }
    }
}

template <int kChannels, int kPixels>
KernelVariants direct_variant(const ConvProblem& conv) {
    const Places3x3 by{Divisor(conv.out_plane()), Divisor(conv.x.output)};
    const LaunchShape shape{dim3(divide_up(conv.batch * conv.out_plane(), kPixels * kGroupThreads),
                                 conv.out_channels / kChannels),
                            kGroupThreads, conv.depth() * kChannels * int{sizeof(float)}};
    return {
        {"direct",
         "Each thread computes several channels of a group, whose filters lie in shared memory.",
         [=](const Buffers& buffers) {
             launch(convolve_groups<kChannels, kPixels>, shape, buffers.stream, conv, by, buffers);
         }}};
}

KernelVariants direct_variants(const ConvProblem& conv) {
    // From here on a group fills half a matrix product's tile. Its filters then take 28 KiB at
    // most.
    constexpr int kWidestGroup = 48;
    const int outputs = conv.group_outputs();
    if (conv.groups == 1 || conv.y.kernel != 3 || conv.x.kernel != 3 || outputs % 4 != 0 ||
        std::max(outputs, conv.group_inputs()) > kWidestGroup ||
        conv.out_channels / 4 > kLargestGridSide)
        return {};
    const auto is_worth = [&](int channels, int pixels) {
        return outputs % channels == 0 &&
               fills_gpu(2 * std::int64_t{conv.output_count()} / (channels * pixels));
    };
    if (is_worth(16, 2)) return direct_variant<16, 2>(conv);
    if (is_worth(8, 4)) return direct_variant<8, 4>(conv);
    return is_worth(4, 4) ? direct_variant<4, 4>(conv) : direct_variant<4, 1>(conv);
}

}  // namespace

KernelVariants grouped_variants(const ConvProblem& conv) {
    if (conv.output_count() == 0) return {};
    const KernelVariants strips = with_epilogues(strip_variants(conv));
    return strips.empty() ? direct_variants(conv) : strips;
}

}  // namespace convscope::kernels::cuda
