// output[channel, pixel] = sum(k) weights[channel, k] * patch[pixel, k], on tensor cores.
//
// Both operands are staged as rows of 16-byte chunks (staging.hpp). A block of four warps copies a
// step of both into shared memory, several steps ahead and without waiting, and multiplies the
// oldest. The sums go back through shared memory, so that stores coalesce.
//
// For fp32, each operand is split into its leading 11 bits and the rest, and three TF32 products
// give about 22 bits. Tensor cores truncate as they add, and that bias grows through a deep
// network. So the leading product starts from zero every 16 terms, and joins the total by a rounded
// addition; the two small products have sums of their own.
#include <algorithm>

#include "kernels/cuda/gemm/implicit_gemm.hpp"
#include "kernels/cuda/gemm/staging.hpp"
#include "kernels/cuda/gemm/tensor_core.cuh"
#include "kernels/cuda/gemm/tensor_gemm.hpp"
#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kTensorThreads = 128;
constexpr int kStep = Staging::kStep;
constexpr int kRowsAtOnce = kTensorThreads / kStep;

template <int kTileSide, int kStageCount, int kBlocksAtOnce, bool kIsHalf>
struct Tile {
    static constexpr int kSide = kTileSide;  ///< Channels, and pixels.
    static constexpr int kStages = kStageCount;
    static constexpr int kBlocks = kBlocksAtOnce;  ///< On each multiprocessor.
    static constexpr bool kHalf = kIsHalf;
    static constexpr int kRowsEach = kSide / kRowsAtOnce;
    static constexpr int kFragments =
        kSide / 32;  ///< Of 16 rows, along a side of a warp's quarter.
    static constexpr int kStageChunks = 2 * kSide * kStep;
    static constexpr int kSharedBytes = kStages * kStageChunks * sizeof(uint4);
    static constexpr int kPitch = kSide + 8;  ///< Of the sums; the 8 spreads rows over the banks.

    using Sums = float[kFragments][2 * kFragments][4];
};

using SplitTile = Tile<64, 4, 3, false>;
using SmallTile = Tile<64, 4, 3, true>;
using LargeTile = Tile<128, 3, 2, true>;

struct Geometry {
    Staging staging;
    Divisor by_plane;
    Divisor by_width;
    Divisor by_pixel_chunks;
    Divisor by_taps_across;
    int channel_tiles;
    int part_steps;
};

/// A chunk's index in a stage. The XOR swizzle puts eight rows of a column in different banks.
__device__ int slot(int row, int column) {
    return row * kStep + (column ^ (row % 8));
}

/// Starts one thread's copies: one column of chunks, in every 16th row of both operands.
template <class T>
class Copier {
public:
    __device__ Copier(const ConvProblem& conv, const Geometry& geometry, const Buffers& buffers,
                      int first_channel, int first_pixel)
        : conv_(conv),
          geometry_(geometry),
          weights_(reinterpret_cast<const uint4*>(buffers.weights) + column()),
          input_(reinterpret_cast<const uint4*>(buffers.workspace)) {
        const Staging& staging = geometry.staging;
#pragma unroll
        for (int i = 0; i < T::kRowsEach; ++i) {
            // Rows past the end repeat the last one; their sums are never stored.
            weight_rows_[i] =
                min(first_channel + row(i), conv.out_channels - 1) * staging.steps * kStep;
            const int pixel = min(first_pixel + row(i), conv.batch * conv.out_plane() - 1);
            const int image = geometry.by_plane.divide(pixel);
            const int place = pixel - image * conv.out_plane();
            const int y = geometry.by_width.divide(place);
            corners_[i] = ((image * staging.height + y * conv.y.stride) * staging.width +
                           (place - y * conv.x.output) * conv.x.stride) *
                          staging.pixel_chunks;
        }
    }

    __device__ void copy_weights(int step, uint4* stage) const {
        const uint4* from = weights_ + step * kStep;
#pragma unroll
        for (int i = 0; i < T::kRowsEach; ++i)
            start_copy(stage + slot(row(i), column()), from + weight_rows_[i]);
    }

    __device__ void copy_patches(int step, uint4* stage) const {
        const Staging& staging = geometry_.staging;
        const int k = min(step * kStep + column(), staging.depth - 1);
        const int tap = geometry_.by_pixel_chunks.divide(k);
        const int ky = geometry_.by_taps_across.divide(tap);
        const int kx =
            (tap - ky * staging.taps_across) * (staging.pairs_pixels ? 2 : conv_.x.dilation);
        const uint4* from =
            input_ + (ky * conv_.y.dilation * staging.width + kx - tap) * staging.pixel_chunks + k;
        // Padding in the sum must be zeroed, since a zero weight times NaN would give NaN.
        int bytes = staging.pairs_pixels && kx + 1 == conv_.x.kernel ? 8 : 16;
        if (step * kStep + column() >= staging.depth) bytes = 0;
        uint4* to = stage + T::kSide * kStep;
        // With one chunk for each pixel, a tile's patches overlap many times over.
        if (staging.pixel_chunks == 1) {
#pragma unroll
            for (int i = 0; i < T::kRowsEach; ++i)
                start_copy<true>(to + slot(row(i), column()), from + corners_[i], bytes);
            return;
        }
#pragma unroll
        for (int i = 0; i < T::kRowsEach; ++i)
            start_copy(to + slot(row(i), column()), from + corners_[i], bytes);
    }

private:
    __device__ static int column() { return threadIdx.x % kStep; }
    __device__ static int row(int i) { return threadIdx.x / kStep + i * kRowsAtOnce; }

    const ConvProblem& conv_;
    const Geometry& geometry_;
    const uint4* weights_;
    const uint4* input_;
    int weight_rows_[T::kRowsEach];
    int corners_[T::kRowsEach];
};

__device__ int lane() {
    return threadIdx.x % kWarp;
}
template <class T>
__device__ int warp_channel() {
    return threadIdx.x / kWarp % 2 * (T::kSide / 2);
}
template <class T>
__device__ int warp_pixel() {
    return threadIdx.x / kWarp / 2 * (T::kSide / 2);
}

template <class T>
struct Fragments {
    unsigned weights[T::kFragments][4];
    unsigned patches[T::kFragments][4];

    /// Chunks `k` and `k + 1` of this warp's rows.
    __device__ void load(const uint4* stage, int k) {
#pragma unroll
        for (int i = 0; i < T::kFragments; ++i) {
            load_fragments(weights[i],
                           stage + slot(warp_channel<T>() + 16 * i + lane() % 16, k + lane() / 16));
            load_fragments(patches[i],
                           stage + T::kSide * kStep +
                               slot(warp_pixel<T>() + 16 * i + lane() / 16 * 8 + lane() % 8,
                                    k + lane() / 8 % 2));
        }
    }
};

/// The weights of `left` times the patches of `right`.
template <class T>
__device__ void add_products(const Fragments<T>& left, const Fragments<T>& right,
                             typename T::Sums& sums) {
#pragma unroll
    for (int i = 0; i < T::kFragments; ++i) {
#pragma unroll
        for (int j = 0; j < 2 * T::kFragments; ++j) {
            const unsigned* two = &right.patches[j / 2][j % 2 * 2];
            (T::kHalf ? multiply_halves : multiply_tf32)(sums[i][j], left.weights[i], two[0],
                                                         two[1]);
        }
    }
}

template <class T>
__device__ void add_sums(const typename T::Sums& terms, typename T::Sums& totals) {
#pragma unroll
    for (int i = 0; i < 8 * T::kFragments * T::kFragments; ++i)
        (&totals[0][0][0])[i] += (&terms[0][0][0])[i];
}

template <class T>
__device__ void add_stage(const uint4* stage, typename T::Sums& totals) {
#pragma unroll
    for (int k = 0; k < kStep; k += 2) {
        Fragments<T> operands;
        operands.load(stage, k);
        add_products(operands, operands, totals);
    }
}

template <class T>
__device__ void add_split_stage(const uint4* stage, typename T::Sums& totals,
                                typename T::Sums& corrections) {
#pragma unroll
    for (int first = 0; first < kStep; first += 4) {
        typename T::Sums sums = {};
#pragma unroll
        for (int k = first; k < first + 4; k += 2) {
            Fragments<T> leading;
            Fragments<T> rests;
            leading.load(stage, k);
#pragma unroll
            for (int i = 0; i < T::kFragments; ++i) {
                split_for_tf32(leading.weights[i], rests.weights[i]);
                split_for_tf32(leading.patches[i], rests.patches[i]);
            }
            add_products(rests, leading, corrections);
            add_products(leading, leading, sums);
            add_products(leading, rests, corrections);
        }
        add_sums<T>(sums, totals);
    }
}

/// `tile` is [channel][kPitch], in shared memory.
template <class T>
__device__ void share_sums(const typename T::Sums& sums, const float (&bias)[T::kFragments][2],
                           float* tile) {
#pragma unroll
    for (int i = 0; i < 2 * T::kFragments; ++i) {
        float* row = tile + (warp_channel<T>() + 8 * i + lane() / 4) * T::kPitch + warp_pixel<T>() +
                     lane() % 4 * 2;
        const float shift = bias[i / 2][i % 2];
#pragma unroll
        for (int j = 0; j < 2 * T::kFragments; ++j) {
            const float* two = &sums[i / 2][j][i % 2 * 2];
            *reinterpret_cast<float2*>(row + 8 * j) = {two[0] + shift, two[1] + shift};
        }
    }
}

/// Stores four floats at a time, which needs a plane whose size is a multiple of four.
template <class T>
__device__ void store_by_fours(const ConvProblem& conv, const Geometry& geometry, const Buffers& to,
                               int first_channel, int first_pixel, const float* tile) {
    constexpr int kAcross = T::kSide / 4;
    const int channels = min(T::kSide, conv.out_channels - first_channel);
    const int own = threadIdx.x % kAcross * 4;
    const int image = geometry.by_plane.divide(first_pixel + own);
    if (image >= conv.batch) return;
    const int first =
        (image * (conv.out_channels - 1) + first_channel) * conv.out_plane() + first_pixel + own;
#pragma unroll 4
    for (int channel = threadIdx.x / kAcross; channel < channels;
         channel += kTensorThreads / kAcross) {
        const float4 four = *reinterpret_cast<const float4*>(tile + channel * T::kPitch + own);
        const int index = first + channel * conv.out_plane();
        if (to.output != to.fused) *reinterpret_cast<float4*>(to.output + index) = four;
        if (to.fused)
            *reinterpret_cast<float4*>(to.fused + index) = {rectify(four.x), rectify(four.y),
                                                            rectify(four.z), rectify(four.w)};
    }
}

template <class T>
__device__ void store_tile(const ConvProblem& conv, const Geometry& geometry, const Buffers& to,
                           int first_channel, int first_pixel, const float* tile) {
    constexpr int kAtOnce = kTensorThreads / T::kSide;
    const int channels = min(T::kSide, conv.out_channels - first_channel);
    const int pixels = min(T::kSide, conv.batch * conv.out_plane() - first_pixel);
    const int own = threadIdx.x % T::kSide;
    if (conv.out_plane() == 1) {
        // A dense layer's channels lie side by side.
        for (int pixel = threadIdx.x / T::kSide; pixel < pixels && own < channels;
             pixel += kAtOnce) {
            store_sum(to, (first_pixel + pixel) * conv.out_channels + first_channel + own,
                      tile[own * T::kPitch + pixel]);
        }
        return;
    }
    if (own >= pixels) return;
    const int image = geometry.by_plane.divide(first_pixel + own);
    const int first =
        (image * (conv.out_channels - 1) + first_channel) * conv.out_plane() + first_pixel + own;
#pragma unroll 8
    for (int channel = threadIdx.x / T::kSide; channel < channels; channel += kAtOnce) {
        store_sum(to, first + channel * conv.out_plane(), tile[channel * T::kPitch + own]);
    }
}

// Grid: tiles, with those of the same pixels side by side, x parts of the sum.
template <class T>
__global__ void __launch_bounds__(kTensorThreads, T::kBlocks)
    multiply_staged(const __grid_constant__ ConvProblem conv,
                    const __grid_constant__ Geometry geometry, Buffers buffers) {
    extern __shared__ uint4 stages[];
    const int first_channel = blockIdx.x % geometry.channel_tiles * T::kSide;
    const int first_pixel = blockIdx.x / geometry.channel_tiles * T::kSide;
    const int first_step = blockIdx.y * geometry.part_steps;
    const int steps = min(geometry.part_steps, geometry.staging.steps - first_step);
    const auto stage = [&](int step) { return stages + step % T::kStages * T::kStageChunks; };
    const Copier<T> copier(conv, geometry, buffers, first_channel, first_pixel);

    // The weights do not depend on the previous kernel, so they are loaded while it still runs.
    float bias[T::kFragments][2];
#pragma unroll
    for (int i = 0; i < 2 * T::kFragments; ++i) {
        const int channel =
            min(first_channel + warp_channel<T>() + 8 * i + lane() / 4, conv.out_channels - 1);
        bias[i / 2][i % 2] = buffers.bias && gridDim.y == 1 ? buffers.bias[channel] : 0.0F;
    }
    for (int step = 0; step < min(T::kStages - 1, steps); ++step)
        copier.copy_weights(first_step + step, stage(step));
    await_inputs();
    for (int step = 0; step < T::kStages - 1; ++step) {
        if (step < steps) copier.copy_patches(first_step + step, stage(step));
        end_copy_group();
    }

    typename T::Sums sums = {};
    typename T::Sums corrections = {};
    for (int step = 0; step < steps; ++step) {
        await_copies<T::kStages - 2>();
        __syncthreads();  // This step has arrived, and nobody still reads the last one's stage.
        if (const int ahead = step + T::kStages - 1; ahead < steps) {
            copier.copy_weights(first_step + ahead, stage(ahead));
            copier.copy_patches(first_step + ahead, stage(ahead));
        }
        end_copy_group();
        if constexpr (T::kHalf) {
            add_stage<T>(stage(step), sums);
        } else {
            add_split_stage<T>(stage(step), sums, corrections);
        }
    }
    if constexpr (!T::kHalf) add_sums<T>(corrections, sums);
    __syncthreads();
    share_sums<T>(sums, bias, reinterpret_cast<float*>(stages));
    __syncthreads();
    if (gridDim.y > 1) {
        buffers.output = buffers.workspace + 4 * geometry.staging.input_chunks +
                         blockIdx.y * conv.output_count();
        buffers.fused = nullptr;
    }
    const auto* tile = reinterpret_cast<const float*>(stages);
    if (conv.out_plane() % 4 == 0) {
        store_by_fours<T>(conv, geometry, buffers, first_channel, first_pixel, tile);
    } else {
        store_tile<T>(conv, geometry, buffers, first_channel, first_pixel, tile);
    }
}

template <class T>
int tile_count(const ConvProblem& conv) {
    return divide_up(conv.out_channels, T::kSide) *
           divide_up(conv.batch * conv.out_plane(), T::kSide);
}

/// Chooses the split-K size. Each part adds memory traffic, and any split adds a kernel.
template <class T>
int steps_per_part(const ConvProblem& conv, int steps) {
    const int fewest = T::kHalf ? 4 : 2;
    const int longest_whole = T::kHalf ? 12 : 6;
    // Split steps are long enough for it to matter that every multiprocessor gets as many blocks.
    const int wanted = (T::kHalf ? 2 : T::kBlocks) * multiprocessor_count() / tile_count<T>(conv);
    if (steps <= longest_whole) return steps;
    return divide_up(steps, std::max(1, std::min(wanted, steps / fewest)));
}

template <class T>
Variant variant(std::string_view name, std::string_view summary, const ConvProblem& conv,
                bool is_dense) {
    const Staging staging(conv);
    const Geometry geometry{staging,
                            Divisor(conv.out_plane()),
                            Divisor(conv.x.output),
                            Divisor(staging.pixel_chunks),
                            Divisor(staging.taps_across),
                            divide_up(conv.out_channels, T::kSide),
                            steps_per_part<T>(conv, staging.steps)};
    const int parts = divide_up(staging.steps, geometry.part_steps);
    check(cudaFuncSetAttribute(multiply_staged<T>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               T::kSharedBytes),
          "reserving shared memory");
    const auto run = [=](Buffers buffers) {
        stage_input(conv, buffers);
        launch(multiply_staged<T>,
               {dim3(tile_count<T>(conv), parts), kTensorThreads, T::kSharedBytes}, buffers.stream,
               conv, geometry, buffers);
        buffers.workspace += 4 * staging.input_chunks;
        if (parts > 1)
            sum_parts(parts, conv.output_count(), conv.out_channels, conv.out_plane(), buffers);
    };
    return {.name = name,
            .summary = summary,
            .run = run,
            .workspace_floats =
                4 * staging.input_chunks + (parts > 1 ? parts * conv.output_count() : 0),
            .packing = staged_weights(conv, is_dense),
            .precision = conv.precision,
            .uses_tensor_cores = true};
}

}  // namespace

KernelVariants tensor_core_variants(const ConvProblem& conv, bool is_dense) {
    constexpr std::int64_t kMostChunks = 1 << 28;
    const Staging staging(conv);
    if (conv.groups > 1 || conv.out_channels < 16 || conv.depth() < 16 ||
        staging.input_chunks > kMostChunks ||
        std::int64_t{conv.out_channels} * staging.steps * kStep > kMostChunks) {
        return {};
    }
    if (conv.precision == Precision::Full) {
        if (kernel_architecture() < 80) return {};
        return {variant<SplitTile>(
            "3 x TF32", "Tensor cores: three TF32 products of split operands keep fp32's accuracy.",
            conv, is_dense)};
    }
    KernelVariants variants{variant<SmallTile>(
        "fp16 64x64",
        "Tensor cores multiply fp16 tiles that are copied three steps ahead, and sum in fp32.",
        conv, is_dense)};
    const bool is_large =
        tile_count<LargeTile>(conv) * std::max(staging.steps / 32, 1) >= multiprocessor_count() &&
        conv.out_channels > SmallTile::kSide;
    if (is_large && largest_shared_memory() >= LargeTile::kSharedBytes) {
        variants.push_back(variant<LargeTile>(
            "fp16 128x128",
            "Larger tiles, so that each value that is fetched serves twice the products.", conv,
            is_dense));
    }
    return variants;
}

}  // namespace convscope::kernels::cuda
