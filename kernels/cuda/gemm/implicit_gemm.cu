// output[channel, pixel] = sum(k) weights[k, channel] * patch[k, pixel], where k runs over input
// channels and taps. The patch matrix is never stored: tiles of it are gathered from the input.
//
// A block computes 64 channels x 64 pixels, 16 values of k at a step; a thread keeps 8 x 4 sums in
// registers. The next step's operands are fetched while this step's are multiplied.
#include <algorithm>

#include "kernels/cuda/gemm/implicit_gemm.hpp"
#include "kernels/cuda/runtime/epilogue.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kTile = 64;
constexpr int kDepthStep = 16;
constexpr int kThreads = 128;
constexpr int kThreadChannels = 8;
constexpr int kThreadPixels = 4;
constexpr int kThreadsAcross = kTile / kThreadPixels;
constexpr int kGathersEach = kDepthStep * kTile / kThreads;
constexpr int kWeightLoadsEach = kGathersEach / 4;
constexpr int kWeightRowsAtOnce = kDepthStep / kWeightLoadsEach;

// Enough warps for each scheduler to hide the latency of the gathers.
constexpr int kWantedBlocksPerMultiprocessor = 3;
// A shorter part spends more on its partial sums than on its products.
constexpr int kFewestStepsPerPart = 4;

struct Indexing {
    Divisor by_taps;
    Divisor by_kernel_width;
    Divisor by_plane;
    Divisor by_width;
    int channel_tiles;  // In one group.
    int part_depth;
};

struct __align__(16) Stage {
    float weights[kDepthStep][kTile];
    float patches[kDepthStep][kTile];
};

/// Carries one thread's share of a step from global to shared memory.
class Fetcher {
public:
    __device__ Fetcher(const ConvProblem& conv, const Indexing& indexing, const Buffers& buffers,
                       int group, int first_channel, int depth_end)
        : conv_(conv), indexing_(indexing), depth_end_(depth_end) {
        // Pixels past the end repeat the last one; their sums are never stored.
        const int pixel = min(static_cast<int>(blockIdx.x * kTile + threadIdx.x % kTile),
                              conv.batch * conv.out_plane() - 1);
        const int image = indexing.by_plane.divide(pixel);
        const int in_image = pixel - image * conv.out_plane();
        const int y = indexing.by_width.divide(in_image);
        top_ = conv.y.source(y, 0);
        left_ = conv.x.source(in_image - y * conv.x.output, 0);
        input_ = buffers.input +
                 (image * conv.in_channels + group * conv.group_inputs()) * conv.in_plane();
        channels_ = conv.group_outputs();
        weights_ = buffers.weights + group * conv.depth() * channels_;
        channel_ = first_channel + threadIdx.x % kThreadsAcross * 4;
    }

    __device__ void load(int first_k) {
#pragma unroll
        for (int i = 0; i < kWeightLoadsEach; ++i) {
            const int k = first_k + weight_row(i);
            held_weights_[i] = k < depth_end_
                                   ? load_four(weights_ + k * channels_, channel_, channels_)
                                   : float4{};
        }
#pragma unroll
        for (int i = 0; i < kGathersEach; ++i) held_patch_[i] = gather(first_k + patch_row(i));
    }

    __device__ void store(Stage& stage) const {
#pragma unroll
        for (int i = 0; i < kWeightLoadsEach; ++i) {
            reinterpret_cast<float4*>(stage.weights[weight_row(i)])[threadIdx.x % kThreadsAcross] =
                held_weights_[i];
        }
        // Shuffled so that one 16-byte read gives pixels p, p+16, p+32 and p+48: neighbouring
        // threads then hold neighbouring pixels, and their stores coalesce.
        const int pixel = threadIdx.x % kTile;
        const int slot = pixel % kThreadsAcross * kThreadPixels + pixel / kThreadsAcross;
#pragma unroll
        for (int i = 0; i < kGathersEach; ++i) stage.patches[patch_row(i)][slot] = held_patch_[i];
    }

private:
    __device__ static int weight_row(int i) {
        return threadIdx.x / kThreadsAcross + i * kWeightRowsAtOnce;
    }
    __device__ static int patch_row(int i) { return threadIdx.x / kTile * kGathersEach + i; }

    __device__ float gather(int k) const {
        const int channel = indexing_.by_taps.divide(k);
        const int tap = k - channel * conv_.taps();
        const int tap_y = indexing_.by_kernel_width.divide(tap);
        const unsigned row = top_ + tap_y * conv_.y.dilation;
        const unsigned column = left_ + (tap - tap_y * conv_.x.kernel) * conv_.x.dilation;
        // As unsigned numbers, positions before the start also lie past the end.
        const bool inside = k < depth_end_ && row < conv_.y.input && column < conv_.x.input;
        return inside ? input_[((channel * conv_.y.input + row) * conv_.x.input + column)] : 0.0F;
    }

    const ConvProblem& conv_;
    const Indexing& indexing_;
    const float* input_;
    const float* weights_;
    int depth_end_;
    int top_;
    int left_;
    int channels_;
    int channel_;
    float4 held_weights_[kWeightLoadsEach];
    float held_patch_[kGathersEach];
};

using Sums = float[kThreadChannels][kThreadPixels];

__device__ void multiply(const Stage& stage, Sums& sums) {
    const int across = threadIdx.x % kThreadsAcross;
    const int down = threadIdx.x / kThreadsAcross;
#pragma unroll
    for (int k = 0; k < kDepthStep; ++k) {
        const float4 low = reinterpret_cast<const float4*>(stage.weights[k])[2 * down];
        const float4 high = reinterpret_cast<const float4*>(stage.weights[k])[2 * down + 1];
        const float4 seen = reinterpret_cast<const float4*>(stage.patches[k])[across];
        const float weights[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        const float values[] = {seen.x, seen.y, seen.z, seen.w};
#pragma unroll
        for (int c = 0; c < kThreadChannels; ++c) {
#pragma unroll
            for (int p = 0; p < kThreadPixels; ++p) sums[c][p] += weights[c] * values[p];
        }
    }
}

__device__ void store_tile(const ConvProblem& conv, const Indexing& indexing,
                           const Buffers& buffers, int group, int first_channel, const Sums& sums) {
    const int in_group = first_channel + threadIdx.x / kThreadsAcross * kThreadChannels;
    const int channel = group * conv.group_outputs() + in_group;
    const int channels_left = conv.group_outputs() - in_group;
    const bool is_whole = gridDim.z == 1;
    float bias[kThreadChannels];
#pragma unroll
    for (int c = 0; c < kThreadChannels; ++c) {
        bias[c] = is_whole && buffers.bias && c < channels_left ? buffers.bias[channel + c] : 0.0F;
    }
#pragma unroll
    for (int p = 0; p < kThreadPixels; ++p) {
        const int pixel = blockIdx.x * kTile + threadIdx.x % kThreadsAcross + p * kThreadsAcross;
        const int image = indexing.by_plane.divide(pixel);
        if (image >= conv.batch) break;
        const int first = (image * (conv.out_channels - 1) + channel) * conv.out_plane() + pixel;
#pragma unroll
        for (int c = 0; c < kThreadChannels; ++c) {
            if (c >= channels_left) break;
            const int index = first + c * conv.out_plane();
            if (is_whole) {
                buffers.output[index] = sums[c][p] + bias[c];
            } else {
                buffers.workspace[blockIdx.z * conv.output_count() + index] = sums[c][p];
            }
        }
    }
}

// Grid: pixel tiles x (groups * channel tiles) x parts of the sum.
__global__ void __launch_bounds__(kThreads, 4)
    multiply_tiles(const ConvProblem conv, const Indexing indexing, const Buffers buffers) {
    await_inputs();
    __shared__ Stage stages[2];
    const int group = blockIdx.y / indexing.channel_tiles;
    const int first_channel = blockIdx.y % indexing.channel_tiles * kTile;
    const int depth_begin = blockIdx.z * indexing.part_depth;
    const int depth_end = min(depth_begin + indexing.part_depth, conv.depth());

    Fetcher fetcher(conv, indexing, buffers, group, first_channel, depth_end);
    Sums sums = {};
    fetcher.load(depth_begin);
    for (int k = depth_begin, stage = 0; k < depth_end; k += kDepthStep, stage ^= 1) {
        // One barrier is enough: the stage written here was last read before the previous one.
        fetcher.store(stages[stage]);
        __syncthreads();
        if (k + kDepthStep < depth_end) fetcher.load(k + kDepthStep);
        multiply(stages[stage], sums);
    }
    store_tile(conv, indexing, buffers, group, first_channel, sums);
}

template <class Finish>
__global__ void add_parts(int parts, Buffers buffers, const __grid_constant__ Finish finish) {
    constexpr int kAtOnce = 18;
    const int index = thread_index();
    const int count = finish.maps().count();
    float sum =
        buffers.bias ? buffers.bias[index / finish.maps().inner % finish.maps().length] : 0.0F;
    await_inputs();
    if (index >= count) return;
    for (int first = 0; first < parts; first += kAtOnce) {
        float terms[kAtOnce];
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i)
            terms[i] = first + i < parts ? buffers.workspace[(first + i) * count + index] : 0.0F;
#pragma unroll
        for (const float term : terms) sum += term;
    }
    finish(index, sum);
}

int pixel_tiles(const ConvProblem& conv) {
    return divide_up(conv.batch * conv.out_plane(), kTile);
}
int channel_tiles(const ConvProblem& conv) {
    return divide_up(conv.group_outputs(), kTile);
}

}  // namespace

bool suits_implicit_gemm(const ConvProblem& conv) {
    const bool is_thin = conv.groups > 2 && conv.group_inputs() * conv.group_outputs() <= kTile;
    return !is_thin && conv.groups * channel_tiles(conv) <= kLargestGridSide;
}

int parts_to_fill_gpu(const ConvProblem& conv) {
    const int tiles = pixel_tiles(conv) * channel_tiles(conv) * conv.groups;
    const int steps = divide_up(conv.depth(), kDepthStep);
    const int wanted = kWantedBlocksPerMultiprocessor * multiprocessor_count() / tiles;
    const int parts = std::max(1, std::min(wanted, steps / kFewestStepsPerPart));
    return divide_up(steps, divide_up(steps, parts));  // So that no part is empty.
}

void implicit_gemm(const ConvProblem& conv, int parts, const Buffers& buffers) {
    const Indexing indexing{
        .by_taps = Divisor(conv.taps()),
        .by_kernel_width = Divisor(conv.x.kernel),
        .by_plane = Divisor(conv.out_plane()),
        .by_width = Divisor(conv.x.output),
        .channel_tiles = channel_tiles(conv),
        .part_depth = divide_up(divide_up(conv.depth(), kDepthStep), parts) * kDepthStep};
    const dim3 grid(pixel_tiles(conv), conv.groups * indexing.channel_tiles, parts);
    launch(multiply_tiles, grid, kThreads, buffers.stream, conv, indexing, buffers);
    if (parts > 1) {
        sum_parts(parts, output_maps(conv), buffers);
    }
}

void sum_parts(int parts, const Rows& maps, const Buffers& buffers) {
    with_finisher(buffers, maps, [&]<class Finish>(const Finish& finish) {
        launch(add_parts<Finish>, divide_up(maps.count(), kThreads), kThreads, buffers.stream,
               parts, buffers, finish);
    });
}

}  // namespace convscope::kernels::cuda
