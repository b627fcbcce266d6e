// Attention as one kernel, after FlashAttention (Dao et al., 2022). A warp takes 16 queries through
// the keys, 64 at a time. The scores stay in registers: it keeps each row's largest so far, and
// scales down what it has summed when that grows. Where that leaves the GPU idle, a block's four
// warps take the same queries and a quarter of the keys each, and their sums are joined in that
// way.
#include <cfloat>
#include <numbers>

#include "kernels/cuda/gemm/attention.hpp"
#include "kernels/cuda/gemm/tensor_core.cuh"
#include "kernels/cuda/nhwc/chain.hpp"
#include "kernels/cuda/runtime/epilogue.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kAttentionThreads = 128;
constexpr int kRows = 64;  ///< Of a tile; its rows have 64 halves too.
constexpr int kTileChunks = kRows * 8;
constexpr int kKeyStages = 3;
constexpr int kAttentionBytes = (1 + 2 * kKeyStages) * kTileChunks * sizeof(uint4);

struct Heads {
    const __half* operands[3];
};

/// Starts copying rows `first` on of a matrix, with zeros past its `rows` and its `width`.
template <int kTileRows>
__device__ void copy_tile(const __half* matrix, int pitch, int first, int rows, int width,
                          uint4* tile) {
    constexpr int kAtOnce = kAttentionThreads / 8;
    const int row = first + threadIdx.x / 8;
    const int column = threadIdx.x % 8;
    const int left = column * kOctet < width ? rows - row : 0;
    const uint4* from = reinterpret_cast<const uint4*>(matrix + row * pitch) + column;
    uint4* to = tile + slot(threadIdx.x / 8, column);
#pragma unroll
    for (int i = 0; i < kTileRows / kAtOnce; ++i)
        start_copy(to + i * kAttentionThreads, from + i * kAtOnce / kOctet * pitch,
                   i * kAtOnce < left);
}

__device__ float power_of_two(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

/// The four lanes of a row hold its values between them.
template <class Combine>
__device__ float across_row(float value, Combine combine) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, 1));
    return combine(value, __shfl_xor_sync(kAllLanes, value, 2));
}

constexpr int kResultPitch = kRows + 8;  ///< A row's sums, then its largest score and its total.

/// A warp's 16 queries, for kKeys keys at a time. Each lane has part of two rows, as
/// tensor_core.cuh describes.
template <int kKeys>
class Queries {
public:
    __device__ void load(const uint4* rows) {
#pragma unroll
        for (int k = 0; k < 4; ++k)
            load_fragments(fragments_[k], rows + slot(lane() % 16, 2 * k + lane() / 16));
    }

    /// `scale` is for powers of two. Only the first `count` keys exist.
    __device__ void attend(const uint4* keys, const uint4* values, int count, float scale) {
        Scores scores = {};
#pragma unroll
        for (int j = 0; j < kKeys / 16; ++j) {
            if (16 * j >= count) break;
#pragma unroll
            for (int k = 0; k < 4; ++k) {
                unsigned b[4];
                load_fragments(
                    b, keys + 128 * j + slot(lane() / 16 * 8 + lane() % 8, 2 * k + lane() / 8 % 2));
                multiply_halves(scores[2 * j], fragments_[k], b[0], b[1]);
                multiply_halves(scores[2 * j + 1], fragments_[k], b[2], b[3]);
            }
        }
#pragma unroll
        for (int row = 0; row < 2; ++row) to_shares(scores, row, count, scale);
#pragma unroll
        for (int k = 0; k < kKeys / 16; ++k) {
            if (16 * k >= count) break;
            unsigned shares[4];
#pragma unroll
            for (int i = 0; i < 4; ++i) {
                const float* two = &scores[2 * k + i / 2][i % 2 * 2];
                shares[i] = pack_halves(two[0], two[1]);
            }
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                unsigned b[4];
                load_transposed_fragments(
                    b, values + 128 * k + slot(lane() % 16, 2 * j + lane() / 16));
                multiply_halves(sums_[2 * j], shares, b[0], b[1]);
                multiply_halves(sums_[2 * j + 1], shares, b[2], b[3]);
            }
        }
    }

    __device__ void share(float* rows) const {
#pragma unroll
        for (int row = 0; row < 2; ++row) {
            auto* to = reinterpret_cast<float2*>(rows + (8 * row + lane() / 4) * kResultPitch) +
                       lane() % 4;
#pragma unroll
            for (int j = 0; j < 8; ++j) to[4 * j] = {sums_[j][2 * row], sums_[j][2 * row + 1]};
            to[kRows / 2] = {peaks_[row], across_row(totals_[row], Sum{})};
        }
    }

private:
    using Scores = float[kKeys / 8][4];

    __device__ static unsigned lane() { return threadIdx.x % kWarp; }

    __device__ void to_shares(Scores& scores, int row, int count, float scale) {
        const int left = count - lane() % 4 * 2;
        float peak = peaks_[row];
#pragma unroll
        for (int i = 0; i < kKeys / 4; ++i) {
            float& score = scores[i / 2][2 * row + i % 2];
            score = i / 2 * 8 + i % 2 < left ? score * scale : -INFINITY;
            peak = fmaxf(peak, score);
        }
        peak = across_row(peak, Max{});
        const float shrink = power_of_two(peaks_[row] - peak);
        peaks_[row] = peak;
        totals_[row] *= shrink;
#pragma unroll
        for (int i = 0; i < kKeys / 4; ++i) {
            float& score = scores[i / 2][2 * row + i % 2];
            totals_[row] += score = power_of_two(score - peak);
        }
#pragma unroll
        for (int i = 0; i < 16; ++i) sums_[i / 2][2 * row + i % 2] *= shrink;
    }

    unsigned fragments_[4][4];
    float sums_[8][4] = {};
    float peaks_[2] = {-FLT_MAX, -FLT_MAX};
    float totals_[2] = {};
};

/// An octet of the result, from the rows of the kParts warps that had its query.
template <int kParts>
__device__ void join_parts(const float* row, int column, Octet& values) {
    constexpr int kApart = 16 * kResultPitch;
    float peak = row[kRows];
#pragma unroll
    for (int part = 1; part < kParts; ++part) peak = fmaxf(peak, row[part * kApart + kRows]);
    float total = 0.0F;
#pragma unroll
    for (int part = 0; part < kParts; ++part, row += kApart) {
        const float shrink = power_of_two(row[kRows] - peak);
        total += shrink * row[kRows + 1];
        Octet sums;
        load_octet(row + column, sums);
#pragma unroll
        for (int k = 0; k < kOctet; ++k)
            values[k] = (part == 0 ? 0.0F : values[k]) + shrink * sums[k];
    }
    const float factor = quick_reciprocal(total);
#pragma unroll
    for (float& value : values) value *= factor;
}

// Grid: the tiles of queries of all the matrices. kParts warps share each query's keys.
template <int kParts>
__global__ void __launch_bounds__(kAttentionThreads, 3)
    attend(const __grid_constant__ AttentionProblem p, Heads heads,
           const __grid_constant__ Finisher finish) {
    constexpr int kQueries = kRows / kParts;
    extern __shared__ uint4 tiles[];  // The queries, then stages of keys and values.
    const int query_tiles = divide_up(p.queries, +kQueries);
    const int matrix = blockIdx.x / query_tiles;
    const int first_query = blockIdx.x % query_tiles * kQueries;
    const int steps = divide_up(p.keys, +kRows);
    const int warp_row = threadIdx.x / kWarp * 16;
    const int own_query = kParts == 1 ? warp_row : 0;
    const int own_key = warp_row - own_query;
    const __half* q = heads.operands[0] + p.operands[0].row_start(matrix, 0);
    const __half* k = heads.operands[1] + p.operands[1].row_start(matrix, 0);
    const __half* v = heads.operands[2] + p.operands[2].row_start(matrix, 0);
    const int first_output = p.output.row_start(matrix, first_query);
    const auto stage = [&](unsigned step) {
        return tiles + (1 + step % kKeyStages * 2) * kTileChunks;
    };
    const auto fetch = [&](int step) {
        if (step < steps) {
            copy_tile<kRows>(k, p.operands[1].pitch, step * kRows, p.keys, p.depth, stage(step));
            copy_tile<kRows>(v, p.operands[2].pitch, step * kRows, p.keys, p.width,
                             stage(step) + kTileChunks);
        }
        end_copy_group();
    };
    await_inputs();
    copy_tile<kQueries>(q, p.operands[0].pitch, first_query, p.queries, p.depth, tiles);
    for (int step = 0; step < kKeyStages - 1; ++step) fetch(step);

    Queries<kRows / kParts> queries;
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
        await_copies<kKeyStages - 2>();
        __syncthreads();  // This step has arrived, and nobody still reads the last one's stage.
        fetch(step + kKeyStages - 1);
        if (step == 0) queries.load(tiles + 8 * own_query);
        const int keys = p.keys - step * kRows - own_key;
        const uint4* own = stage(step) + 8 * own_key;
        if (first_query + own_query < p.queries && keys > 0)
            queries.attend(own, own + kTileChunks, keys, p.scale * std::numbers::log2e_v<float>);
    }
    auto* results = reinterpret_cast<float*>(tiles);
    __syncthreads();
    queries.share(results + warp_row * kResultPitch);
    __syncthreads();
    constexpr int kSpots = 8 * kQueries / kAttentionThreads;
    const int column = threadIdx.x % 8 * kOctet;
    Places<kSpots, kOctet> places;
    Octet values[kSpots];
#pragma unroll
    for (int i = 0; i < kSpots; ++i) {
        const int row = (threadIdx.x + i * kAttentionThreads) / 8;
        join_parts<kParts>(results + row * kResultPitch, column, values[i]);
        places.set(i, finish.maps(),
                   {(first_output + row * p.output.pitch + column) / kOctet, 0, 0},
                   column < p.width && first_query + row < p.queries);
    }
    finish(places, values);
}

}  // namespace

KernelVariants variants_for(const AttentionProblem& attention) {
    if (this_gpu().operand_precision(attention.precision) != Precision::Half ||
        std::max(attention.depth, attention.width) > kRows)
        return {};
    const int parts =
        attention.count * divide_up(attention.queries, kRows) < multiprocessor_count() ? 4 : 1;
    const auto kernel = parts == 1 ? attend<1> : attend<4>;
    reserve_shared_memory(kernel, kAttentionBytes);
    std::array<std::int64_t, 4> rooms{};
    for (int i = 0; i < 3; ++i)
        rooms[i + 1] = rooms[i] + conversion_floats(input_maps(attention, i), Precision::Half);
    const auto run = [=](const Buffers& buffers) {
        Heads heads{};
        for (int i = 0; i < 3; ++i) {
            const bool is_same =
                i > 0 && !buffers.nhwc[i] && buffers.operands[i] == buffers.operands[i - 1];
            heads.operands[i] =
                is_same ? heads.operands[i - 1]
                        : static_cast<const __half*>(as_nhwc(
                              input_maps(attention, i), Precision::Half, buffers.operands[i],
                              buffers.nhwc[i], buffers.workspace + rooms[i], buffers.stream));
        }
        launch(kernel,
               {attention.count * divide_up(attention.queries, kRows / parts), kAttentionThreads,
                kAttentionBytes},
               buffers.stream, attention, heads, Finisher(buffers, output_maps(attention)));
    };
    return {
        {.name = "fp16 attention",
         .summary = "Both products on tensor cores, with the softmax between them in registers.",
         .run = run,
         .workspace_floats = rooms[3],
         .precision = Precision::Half,
         .reads = Reads::Nhwc,
         .has_epilogue = true}};
}

}  // namespace convscope::kernels::cuda
