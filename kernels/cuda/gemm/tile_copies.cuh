// How a tile's operands get to shared memory. Integer instructions issue at half the rate, and are
// what limits the loop, so all that can be is worked out once for a row or for four steps.
#pragma once

#include "kernels/cuda/gemm/tile_math.cuh"

namespace convscope::kernels::cuda {

struct Geometry {
    ConvProblem conv;  ///< For a thin input, as if its padding were part of it.
    Terms terms;
    Divisor by_plane;
    Divisor by_width;
    Divisor by_run;  ///< By the chunks of all a run's taps.
    Divisor by_run_chunks;
    Divisor by_taps_across;
    Divisor by_y_dilation;
    Divisor by_x_dilation;
    Divisor by_channel_tiles;
    int channel_tiles;
    int part_steps;
    bool has_padding;
    /// In a cluster, each block finishes this many of the tile's pixels.
    bool is_clustered;
    int own_pixels;
    Divisor by_own_pixels;
    int mailbox_chunk;
};

struct Operands {
    const uint4* input;
    const uint4* weights;
    const float* bias;
    int biases;
    float* partials;  ///< [part][pixel][padded channel], if parts are summed by a second kernel.
};

/// Which input chunk a chunk of the sum is.
struct Term {
    int ky;
    int kx;
    int chunk;

    __device__ Term(const Geometry& g, int k) {
        const int run = g.by_run.divide(k);
        const int within = k - run * g.terms.taps * g.terms.run_chunks;
        const int tap = g.by_run_chunks.divide(within);
        ky = g.by_taps_across.divide(tap);
        kx = (tap - ky * g.terms.taps_across) * (g.terms.pairs_pixels ? 2 : 1);
        chunk = (run - tap) * g.terms.run_chunks + within;
    }
};

/// `chunks + index` in one instruction, where the compiler would take four.
__device__ inline const uint4* chunk_at(const uint4* chunks, int index) {
    asm("mad.wide.s32 %0, %1, 16, %0;" : "+l"(chunks) : "r"(index));
    return chunks;
}

/// Starts one thread's copies: one column of chunks, in evenly spaced rows of both operands.
template <class T>
class Copier {
public:
    __device__ Copier(const Geometry& g, const Operands& operands, int first_channel,
                      int first_pixel, int first_step)
        : g_(g),
          input_(operands.input),
          weights_(operands.weights + first_step * kStep + column()),
          first_term_(first_step * kStep),
          first_chunk_(g.conv.groups > 1 ? g.terms.first_chunk(first_channel) : 0) {
        const ConvProblem& conv = g.conv;
        // Rows past the end repeat the last one; their sums are never stored.
#pragma unroll
        for (int i = 0; i < kWeightRows; ++i)
            weight_rows_[i] =
                min(first_channel + row(i), conv.out_channels - 1) * g.terms.steps * kStep;
#pragma unroll
        for (int i = 0; i < kPatchRows; ++i) {
            const int image = g.by_plane.divide(first_pixel + row(i));
            const int place = first_pixel + row(i) - image * conv.out_plane();
            const int y = g.by_width.divide(place);
            const int top = conv.y.source(y, 0);
            const int left = conv.x.source(place - y * conv.x.output, 0);
            corners_[i] =
                ((image * conv.y.input + top) * conv.x.input + left) * g.terms.pixel_chunks;
            lacking_[i] = image < conv.batch ? kAbsent : ~0U;
            if (g.has_padding) {
                lacking_[i] |= ~(taps_inside(conv.y, g.by_y_dilation, top) |
                                 taps_inside(conv.x, g.by_x_dilation, left) << 16);
            }
        }
        look_ahead(0);
    }

    __device__ void copy_weights(int step, uint4* stage) const {
        const uint4* from = chunk_at(weights_, step * kStep);
        uint4* to = stage + T::kPixels * kStep + own_slot_;
#pragma unroll
        for (int i = 0; i < kWeightRows; ++i)
            start_copy(to + i * T::kThreads, chunk_at(from, weight_rows_[i]));
    }

    /// Fetches the weights of later steps into the L2 cache, while the kernel before still runs.
    __device__ void prefetch_weights([[maybe_unused]] int first, [[maybe_unused]] int end) const {
#if __CUDA_ARCH__ >= 900
        if (first >= end || column() > 0) return;
#pragma unroll
        for (int i = 0; i < kWeightRows; ++i) {
            asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(
                             weights_ + weight_rows_[i] + first * kStep),
                         "r"((end - first) * kStep * 16));
        }
#endif
    }

    /// Call it for each step in turn.
    __device__ void copy_patches(unsigned step, uint4* stage) {
        if (step > 0 && step % kStepsAhead == 0) look_ahead(step);
        const int lane = step % kStepsAhead * kStep + own_column_;
        const uint4* from = chunk_at(input_, __shfl_sync(kAllLanes, shift_, lane));
        const unsigned needs = __shfl_sync(kAllLanes, needs_, lane);
        uint4* to = stage + own_slot_;
        const auto for_each_row = [&](auto copy) {
#pragma unroll
            for (int i = 0; i < kPatchRows; ++i)
                copy(to + i * T::kThreads, chunk_at(from, corners_[i]), (needs & lacking_[i]) == 0);
        };
        if (g_.terms.pairs_pixels) {
            const int bytes = needs & kHalfChunk ? 8 : 16;
            for_each_row([&](uint4* a, const uint4* b, bool exists) {
                start_partial_copy(a, b, exists ? bytes : 0);
            });
        } else if (g_.terms.is_thin) {  // Its patches overlap many times over.
            for_each_row(
                [](uint4* a, const uint4* b, bool exists) { start_copy<true>(a, b, exists); });
        } else {
            for_each_row([](uint4* a, const uint4* b, bool exists) { start_copy(a, b, exists); });
        }
    }

private:
    static constexpr int kRowsAtOnce = T::kThreads / kStep;
    static constexpr int kWeightRows = T::kChannels / kRowsAtOnce;
    static constexpr int kPatchRows = T::kPixels / kRowsAtOnce;
    static constexpr int kStepsAhead = kWarp / kStep;
    // A term needs bit ky and bit 16 + kx of a row; these two bits are left over.
    static constexpr unsigned kAbsent = 1U << 31;
    static constexpr unsigned kHalfChunk = 1U << 15;

    __device__ static unsigned column() { return threadIdx.x % kStep; }
    __device__ static int row(int i) { return threadIdx.x / kStep + i * kRowsAtOnce; }

    /// A bit for each tap that lies inside the input, if the first one lies at `start`.
    __device__ static unsigned taps_inside(const Axis& axis, Divisor by_dilation, int start) {
        const auto below = [&](int position) {
            return (1U << min(by_dilation.divide(max(position - start, 0) + axis.dilation - 1),
                              axis.kernel)) -
                   1;
        };
        return below(axis.input) & ~below(0);
    }

    /// Each lane works out one term of the next four steps.
    __device__ void look_ahead(int step) {
        const int k = first_term_ + step * kStep + threadIdx.x % kWarp;
        const Term term(g_, k);
        const int chunk = first_chunk_ + term.chunk;
        const ConvProblem& conv = g_.conv;
        shift_ = (term.ky * conv.y.dilation * conv.x.input + term.kx * conv.x.dilation) *
                     g_.terms.pixel_chunks +
                 chunk;
        needs_ = g_.has_padding ? 1U << term.ky | 1U << (16 + term.kx) : 1;
        // Padding in the sum must be zeroed, since a zero weight times NaN would give NaN.
        if (g_.terms.pairs_pixels && term.kx + 1 == conv.x.kernel) needs_ |= kHalfChunk;
        if (k >= g_.terms.depth || chunk >= g_.terms.pixel_chunks) needs_ = kAbsent;
    }

    const Geometry& g_;
    const uint4* input_;
    const uint4* weights_;
    int first_term_;
    int first_chunk_;
    int weight_rows_[kWeightRows];
    int corners_[kPatchRows];
    unsigned lacking_[kPatchRows];
    int own_slot_ = opaque(slot(threadIdx.x / kStep, column()));
    int own_column_ = opaque(column());
    int shift_;
    unsigned needs_;
};

}  // namespace convscope::kernels::cuda
