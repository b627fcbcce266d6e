// Convolution.
//   naive          a thread for each output; two loads for each multiply-add
//   implicit GEMM  tiles in shared memory and sums in registers; each load serves 64 products
//   split-K        a 13x13 layer has too few tiles for the GPU, so blocks also share out each sum
//   tiles of NHWC  in fp32, TF32 or fp16; see gemm/tiles.cu
//   strips, direct see grouped_conv.cu
//   by octets      see nhwc/depthwise.cu
//   reduction      over one pixel, as in squeeze-and-excite, it is a dense layer; see dense.cu
//   shared sums    a tiny layer is all latency: lanes share each sum, for one round of loads
#include <algorithm>
#include <iterator>

#include "kernels/cuda/dense.hpp"
#include "kernels/cuda/gemm/implicit_gemm.hpp"
#include "kernels/cuda/gemm/tiles.hpp"
#include "kernels/cuda/grouped_conv.hpp"
#include "kernels/cuda/nhwc/variants.hpp"
#include "kernels/cuda/runtime/epilogue.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

__global__ void convolve_naive(ConvProblem conv, Buffers buffers) {
    await_inputs();
    const int index = thread_index();
    if (index >= conv.output_count()) return;
    const int x = index % conv.x.output;
    const int y = index / conv.x.output % conv.y.output;
    const int channel = index / conv.out_plane() % conv.out_channels;
    const int image = index / conv.out_plane() / conv.out_channels;
    const int first_input = channel / conv.group_outputs() * conv.group_inputs();
    const float* plane = buffers.input + (image * conv.in_channels + first_input) * conv.in_plane();
    const float* weight = buffers.weights + channel * conv.depth();

    float sum = buffers.bias ? buffers.bias[channel] : 0.0F;
    for (int in = 0; in < conv.group_inputs(); ++in, plane += conv.in_plane()) {
        for (int ky = 0; ky < conv.y.kernel; ++ky) {
            for (int kx = 0; kx < conv.x.kernel; ++kx, ++weight) {
                const int row = conv.y.source(y, ky);
                const int column = conv.x.source(x, kx);
                if (conv.y.contains(row) && conv.x.contains(column)) {
                    sum += plane[row * conv.x.input + column] * *weight;
                }
            }
        }
    }
    buffers.output[index] = sum;
}

struct Divisors {
    Divisor by_width;
    Divisor by_taps;
    Divisor by_kernel_width;
};

constexpr int kTermsEach = 8;
constexpr std::int64_t kMostTinyProducts = 1 << 20;

// Grid: a plane's outputs x channels x images.
template <int kLanes, class Finish>
__global__ void __launch_bounds__(kBlock) share_sums(ConvProblem conv, Divisors by, Buffers buffers,
                                                     const __grid_constant__ Finish finish) {
    const int place = thread_index() / kLanes;
    const int y = by.by_width.divide(place);
    const int x = place - y * conv.x.output;
    const int channel = blockIdx.y;
    const int image = blockIdx.z;
    float weights[kTermsEach];
    int sources[kTermsEach];
#pragma unroll
    for (int i = 0; i < kTermsEach; ++i) {
        const int k = threadIdx.x % kLanes + i * kLanes;
        const int in = by.by_taps.divide(k);
        const int ky = by.by_kernel_width.divide(k - in * conv.taps());
        const int row = conv.y.source(y, ky);
        const int column = conv.x.source(x, k - in * conv.taps() - ky * conv.x.kernel);
        const bool counts = k < conv.depth() && conv.y.contains(row) && conv.x.contains(column);
        weights[i] = counts ? buffers.weights[channel * conv.depth() + k] : 0.0F;
        sources[i] =
            counts ? ((image * conv.in_channels + in) * conv.y.input + row) * conv.x.input + column
                   : -1;
    }
    const float bias = buffers.bias ? buffers.bias[channel] : 0.0F;
    if (threadIdx.x == 0) finish.prefetch_constants(channel);
    await_inputs();
    float sum = 0.0F;
#pragma unroll
    for (int i = 0; i < kTermsEach; ++i)
        sum += weights[i] * (sources[i] >= 0 ? buffers.input[sources[i]] : 0.0F);
#pragma unroll
    for (int distance = kLanes / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(kAllLanes, sum, distance);
    if (threadIdx.x % kLanes == 0 && place < conv.out_plane()) {
        finish((image * conv.out_channels + channel) * conv.out_plane() + place, sum + bias);
    }
}

bool is_tiny(const ConvProblem& conv) {
    // A block for each output would be nearly idle, as in a batch's squeeze-and-excite.
    if (conv.out_plane() == 1 && conv.batch > 4) return false;
    return conv.groups == 1 && conv.depth() <= kWarp * kTermsEach &&
           std::max(conv.batch, conv.out_channels) <= kLargestGridSide &&
           std::int64_t{conv.output_count()} * std::max(conv.depth(), kWarp) <= kMostTinyProducts;
}

void convolve_tiny(const ConvProblem& conv, const Buffers& buffers) {
    const int lanes = conv.depth() <= 4 * kTermsEach ? 4 : kWarp;
    const Divisors by{Divisor(conv.x.output), Divisor(conv.taps()), Divisor(conv.x.kernel)};
    const dim3 grid(divide_up(conv.out_plane() * lanes, kBlock), conv.out_channels, conv.batch);
    with_finisher(buffers, output_maps(conv), [&]<class Finish>(const Finish& finish) {
        launch(lanes == kWarp ? share_sums<kWarp, Finish> : share_sums<4, Finish>, grid, kBlock,
               buffers.stream, conv, by, buffers, finish);
    });
}

/// Repacks the weights from [output][depth] to [group][depth][output of the group].
struct OutputsLast {
    int groups;
    int outputs;  ///< Of a group.
    int depth;

    std::vector<float> operator()(const float* weights) const {
        std::vector<float> packed(std::size_t{1} * groups * outputs * depth);
        for (int channel = 0; channel < groups * outputs; ++channel) {
            float* column = &packed[channel / outputs * depth * outputs + channel % outputs];
            for (int k = 0; k < depth; ++k) column[k * outputs] = weights[channel * depth + k];
        }
        return packed;
    }
};

KernelVariants general_variants(const ConvProblem& conv) {
    KernelVariants variants{{.name = "naive",
                             .summary = "One thread for each output value.",
                             .run = with_threads(conv.output_count(), convolve_naive, conv)}};
    if (!suits_implicit_gemm(conv)) return variants;

    const Packing packing(OutputsLast{conv.groups, conv.group_outputs(), conv.depth()});
    variants.push_back({.name = "implicit GEMM",
                        .summary = "Multiplies 64x64 tiles, gathered into shared memory.",
                        .run = [conv](const Buffers& buffers) { implicit_gemm(conv, 1, buffers); },
                        .packing = packing});
    if (const int parts = parts_to_fill_gpu(conv); parts > 1) {
        variants.push_back(
            {.name = "split-K GEMM",
             .summary = "Multiplies 64x64 tiles, with each sum shared out to fill the GPU.",
             .run = [=](const Buffers& buffers) { implicit_gemm(conv, parts, buffers); },
             .workspace_floats = parts * conv.output_count(),
             .packing = packing});
    }
    return variants;
}

KernelVariants tuned_variants(const ConvProblem& conv) {
    constexpr int kMostItemsToReduce = 4;
    constexpr int kFewestTerms = 4;
    if (is_one_pixel(conv) && conv.batch <= kMostItemsToReduce)
        return {reduction_variant({conv.batch, conv.in_channels, conv.out_channels})};
    if (is_tiny(conv)) {
        return with_epilogues(only("shared sums",
                                   "Several lanes share each sum, and fetch their weights ahead.",
                                   convolve_tiny, conv));
    }
    KernelVariants variants = conv.groups > 1 ? grouped_variants(conv) : KernelVariants{};
    KernelVariants more = octet_variants(conv);
    // A tile spends most of its products on the zeros between small groups. Only fp16 has enough.
    const bool is_half = this_gpu().operand_precision(conv.precision) == Precision::Half;
    const bool suits_tiles = conv.groups == 1
                                 ? conv.out_channels >= kFewestTerms && conv.depth() >= kFewestTerms
                             : is_half ? conv.group_inputs() > 1
                                       : variants.empty() && suits_implicit_gemm(conv);
    // Octets are too few to fill the GPU for one picture, whose tensors are kept in NCHW anyway.
    const bool are_few = !more.empty() && !fills_gpu(conv.output_count() / (2 * kOctet));
    if (more.empty() && suits_tiles) more = tile_variants(conv, false);
    variants.insert(are_few ? variants.begin() : variants.end(), more.begin(), more.end());
    return variants;
}

}  // namespace

KernelVariants variants_for(const ConvProblem& conv) {
    KernelVariants variants = general_variants(conv);
    std::ranges::move(tuned_variants(conv), std::back_inserter(variants));
    return variants;
}

}  // namespace convscope::kernels::cuda
