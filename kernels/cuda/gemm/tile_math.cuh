// The arithmetic of one tile: sums[pixel, channel] += patches[pixel, k] * weights[channel, k], for
// one step of k, from a stage in shared memory that holds the patches' rows and then the weights'.
//
// With TF32, each operand is split into its leading 11 bits and the rest, and three products give
// about 22 bits. Tensor cores truncate as they add, and that bias grows through a deep network. So
// the leading product starts from zero every 16 terms (32 with wgmma), and joins the total by a
// rounded addition.
#pragma once

#include <iterator>

#include "kernels/common/tiling.hpp"
#include "kernels/cuda/gemm/warp_group.cuh"
#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {

constexpr int kStep = TileShape::kStep;

/// The sizes of one of kTileShapes, for device code.
template <int kIndex>
struct Tile {
    static constexpr TileMath kMath = kTileShapes[kIndex].math;
    static constexpr int kPixels = kTileShapes[kIndex].pixels;
    static constexpr int kChannels = kTileShapes[kIndex].channels;
    static constexpr int kThreads = kTileShapes[kIndex].threads;
    static constexpr bool kIsAsynchronous = kHasWarpGroups && kMath != TileMath::Float;
    /// wgmma takes the weights' rests from shared memory, so the first stage holds two steps'
    /// rests.
    static constexpr int kFirstStage = kIsAsynchronous && kMath == TileMath::Split ? 1 : 0;
    static constexpr int kStages = kTileShapes[kIndex].stages - kFirstStage;
    static constexpr int kBlocks = kTileShapes[kIndex].blocks;
    static constexpr int kPitch = kTileShapes[kIndex].pitch();
    static constexpr int kStageChunks = (kPixels + kChannels) * kStep;
};

/// One thread's share of a tile's sums.
template <class T>
class TileSums {
public:
    /// The sums start from `bias`, which has `count` values, or none.
    __device__ TileSums(const float* bias, int count) {
        float2 starts[kAcross] = {};
        if (count >= T::kChannels) {
#pragma unroll
            for (int j = 0; j < kAcross; ++j)
                starts[j] = *reinterpret_cast<const float2*>(bias + own_channel() + 8 * j);
        } else if (count > 0) {
#pragma unroll
            for (int j = 0; j < kAcross; ++j) {
                const int channel = own_channel() + 8 * j;
                starts[j] = {bias[min(channel, count - 1)], bias[min(channel + 1, count - 1)]};
            }
        }
#pragma unroll
        for (int n = 0; n < kDown * kAcross * 4; ++n) {
            const float2 two = starts[n / 4 % kAcross];
            (&totals_[0][0][0])[n] = n % 2 == 0 ? two.x : two.y;
        }
    }

    /// Call it when this thread's own copies have arrived, and before the barrier.
    __device__ void prepare_step(const uint4* stage, uint4* rests) const {
        if constexpr (T::kFirstStage > 0) {
            const auto rest_of = [](unsigned bits) {  // Rounded, where wgmma would truncate it.
                return __float_as_uint(__uint_as_float(bits) -
                                       __uint_as_float(bits & 0xFFFFE000U)) +
                       0x1000U;
            };
            const int own = slot(threadIdx.x / kStep, threadIdx.x % kStep);
            uint4 chunks[T::kChannels * kStep / T::kThreads];
#pragma unroll
            for (int i = 0; i < std::size(chunks); ++i)
                chunks[i] = stage[T::kPixels * kStep + own + i * T::kThreads];
#pragma unroll
            for (int i = 0; i < std::size(chunks); ++i) {
                const uint4 w = chunks[i];
                rests[own + i * T::kThreads] = {rest_of(w.x), rest_of(w.y), rest_of(w.z),
                                                rest_of(w.w)};
            }
        }
        if constexpr (T::kIsAsynchronous) publish_copies();
    }

    /// If T::kIsAsynchronous, the stage is in use until `end_step`.
    __device__ void start_step(const uint4* stage, const uint4* rests) {
        if constexpr (T::kFirstStage > 0) {
            unsigned leading[4][4];
            unsigned own_rests[4][4];
#pragma unroll
            for (int k = 0; k < 4; ++k)
                load_fragments(leading[k], stage + warp_pixel() * kStep +
                                               slot(lane() % 16, 2 * k + lane() / 16));
#pragma unroll
            for (int k = 0; k < 4; ++k) split_for_tf32(leading[k], own_rests[k]);
            const uint4* weights = stage + T::kPixels * kStep;
            start_split_products(corrections_[0], leading, own_rests, weights, rests);
        } else if constexpr (T::kIsAsynchronous) {
            start_products(totals_[0], stage + (warp_pixel() & -64) * kStep,
                           stage + (T::kPixels + warp_channel()) * kStep);
        } else if constexpr (T::kMath == TileMath::Half) {
#pragma unroll
            for (int k = 0; k < kStep; k += 2) {
                const Fragments operands = fragments_of(stage, k);
                add_products(operands, operands, totals_);
            }
        } else if constexpr (T::kMath == TileMath::Split) {
            add_split(stage);
        } else {
            add_floats(stage);
        }
    }

    __device__ void end_step() {
        if constexpr (T::kFirstStage > 0) {
            await_products(corrections_[0]);
            add(corrections_);
        } else if constexpr (T::kIsAsynchronous) {
            await_products(totals_[0]);
        }
    }

    __device__ bool has_nan() const {
        bool found = false;
#pragma unroll
        for (int i = 0; i < kDown * kAcross * 4; ++i)
            found |= isnan((&totals_[0][0][0])[i] + (&corrections_[0][0][0])[i]);
        return found;
    }

    /// `tile_for(pixel)` is [pixel][kPitch], in shared memory.
    template <class TileFor>
    __device__ void share(TileFor tile_for) {
        if constexpr (T::kMath == TileMath::Split && !T::kIsAsynchronous) add(corrections_);
#pragma unroll
        for (int i = 0; i < 2 * kDown; ++i) {
            const int pixel = own_pixel() + 8 * i;
            float* row = tile_for(pixel) + pixel * T::kPitch + own_channel();
#pragma unroll
            for (int j = 0; j < kAcross; ++j) {
                const float* two = &totals_[i / 2][j][i % 2 * 2];
                *reinterpret_cast<float2*>(row + 8 * j) = {two[0], two[1]};
            }
        }
    }

private:
    // A warp has kDown x kAcross fragments of 16 pixels x 8 channels.
    static constexpr int kDown = T::kIsAsynchronous ? 1 : 2;
    static constexpr int kWarpsDown = T::kPixels / (16 * kDown);
    static constexpr int kAcross = T::kChannels / 8 / (T::kThreads / kWarp / kWarpsDown);
    using Sums = float[kDown][kAcross][4];

    __device__ static unsigned lane() { return threadIdx.x % kWarp; }
    __device__ int warp_pixel() const { return warp_ % kWarpsDown * 16 * kDown; }
    __device__ int warp_channel() const { return warp_ / kWarpsDown * 8 * kAcross; }
    __device__ int own_pixel() const { return warp_pixel() + lane() / 4; }
    __device__ int own_channel() const { return warp_channel() + lane() % 4 * 2; }

    struct Fragments {
        unsigned patches[kDown][4];
        unsigned weights[kAcross / 2][4];
    };

    /// Chunks `k` and `k + 1` of this warp's rows. Rows 16 apart are swizzled alike.
    __device__ Fragments fragments_of(const uint4* stage, int k) const {
        Fragments loaded;
        const uint4* patches = stage + warp_pixel() * kStep + slot(lane() % 16, k + lane() / 16);
        const uint4* weights = stage + (T::kPixels + warp_channel()) * kStep +
                               slot(lane() / 16 * 8 + lane() % 8, k + lane() / 8 % 2);
#pragma unroll
        for (int i = 0; i < kDown; ++i) load_fragments(loaded.patches[i], patches + 16 * kStep * i);
#pragma unroll
        for (int j = 0; j < kAcross / 2; ++j)
            load_fragments(loaded.weights[j], weights + 16 * kStep * j);
        return loaded;
    }

    /// The patches of `left` times the weights of `right`.
    __device__ static void add_products(const Fragments& left, const Fragments& right, Sums& sums) {
#pragma unroll
        for (int i = 0; i < kDown; ++i) {
#pragma unroll
            for (int j = 0; j < kAcross; ++j) {
                const unsigned* two = &right.weights[j / 2][j % 2 * 2];
                (T::kMath == TileMath::Half ? multiply_halves : multiply_tf32)(
                    sums[i][j], left.patches[i], two[0], two[1]);
            }
        }
    }

    __device__ void add(const Sums& terms) {
#pragma unroll
        for (int i = 0; i < kDown * kAcross * 4; ++i)
            (&totals_[0][0][0])[i] += (&terms[0][0][0])[i];
    }

    __device__ void add_split(const uint4* stage) {
#pragma unroll
        for (int first = 0; first < kStep; first += 4) {
            Sums sums = {};
#pragma unroll
            for (int k = first; k < first + 4; k += 2) {
                Fragments leading = fragments_of(stage, k);
                Fragments rests;
#pragma unroll
                for (int i = 0; i < kDown; ++i)
                    split_for_tf32(leading.patches[i], rests.patches[i]);
#pragma unroll
                for (int j = 0; j < kAcross / 2; ++j)
                    split_for_tf32(leading.weights[j], rests.weights[j]);
                add_products(rests, leading, corrections_);
                add_products(leading, leading, sums);
                add_products(leading, rests, corrections_);
            }
            add(sums);
        }
    }

    __device__ void add_floats(const uint4* stage) {
        const auto* chunks = reinterpret_cast<const float4*>(stage);
#pragma unroll
        for (int k = 0; k < kStep; ++k) {
            float4 patches[2 * kDown];
#pragma unroll
            for (int i = 0; i < 2 * kDown; ++i) patches[i] = chunks[slot(own_pixel() + 8 * i, k)];
#pragma unroll
            for (int j = 0; j < 2 * kAcross; ++j) {
                const float4 w = chunks[slot(T::kPixels + own_channel() + 8 * (j / 2) + j % 2, k)];
#pragma unroll
                for (int i = 0; i < 2 * kDown; ++i) {
                    const float4 x = patches[i];
                    float& sum = totals_[i / 2][j / 2][i % 2 * 2 + j % 2];
                    sum = fmaf(x.w, w.w, fmaf(x.z, w.z, fmaf(x.y, w.y, fmaf(x.x, w.x, sum))));
                }
            }
        }
    }

    /// The shuffle tells the compiler that all lanes agree, so it works out descriptors only once.
    unsigned warp_ = __shfl_sync(kAllLanes, threadIdx.x / kWarp, 0);
    Sums totals_;
    Sums corrections_ = {};  ///< With wgmma, one step's whole sums.
};

}  // namespace convscope::kernels::cuda
