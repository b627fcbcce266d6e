// Batched matrix multiplication, as in attention.
//   naive  a thread for each output; two loads for each multiply-add
//   tiled  32x32 tiles in shared memory, the next of which is fetched while one is multiplied
//   split  16x32 tiles, whose sums four warps share; for products too small to fill the GPU
#include <algorithm>
#include <type_traits>

#include "kernels/cuda/gemm/tensor_core.cuh"
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

/// A stack of matrices, as seen along the output's axis and along the sum.
struct Factor {
    const float* values;
    int stored;
    int size;
    int outer_step;
    int depth_step;

    __device__ const float* line(int matrix, int place) const {
        return values + matrix % stored * size + place * outer_step;
    }
};

__global__ void multiply(Rows outputs, int depth, Factor left, Factor right, float* output) {
    await_inputs();
    const int i = thread_index();
    if (i >= outputs.count()) return;
    const int matrix = i / outputs.inner / outputs.length;
    const float* a = left.line(matrix, i / outputs.inner % outputs.length);
    const float* b = right.line(matrix, i % outputs.inner);
    float sum = 0.0F;
    for (int k = 0; k < depth; ++k) sum += a[k * left.depth_step] * b[k * right.depth_step];
    output[i] = sum;
}

constexpr int kProductSide = 32;
constexpr int kProductThreads = 128;
constexpr int kFetchedEach = kProductSide * kProductSide / kProductThreads;

/// One thread's share of a tile. A warp reads along the axis that is contiguous.
class TileFetch {
public:
    __device__ TileFetch(const Factor& factor, int matrix, int first, int lines)
        : factor_(factor), start_(factor.line(matrix, first)), lines_(lines - first) {}

    __device__ void fetch(int first, int depth) {
#pragma unroll
        for (int i = 0; i < kFetchedEach; ++i) {
            const bool is_inside = line(i) < lines_ && first + term(i) < depth;
            values_[i] =
                is_inside
                    ? start_[line(i) * factor_.outer_step + (first + term(i)) * factor_.depth_step]
                    : 0.0F;
        }
    }
    template <int kPitch>
    __device__ void share(float (&tile)[kProductSide][kPitch]) const {
#pragma unroll
        for (int i = 0; i < kFetchedEach; ++i) tile[term(i)][line(i)] = values_[i];
    }

private:
    __device__ static int along() { return threadIdx.x % kWarp; }
    __device__ static int apart(int i) {
        return threadIdx.x / kWarp + i * (kProductThreads / kWarp);
    }
    __device__ int line(int i) const { return factor_.depth_step == 1 ? apart(i) : along(); }
    __device__ int term(int i) const { return factor_.depth_step == 1 ? along() : apart(i); }

    const Factor& factor_;
    const float* start_;
    int lines_;
    float values_[kFetchedEach];
};

// Each thread sums two rows by four columns.
__global__ void __launch_bounds__(kProductThreads)
    multiply_product_tiles(Rows outputs, int depth, Factor left, Factor right, float* output) {
    __shared__ __align__(16) float a[kProductSide][kProductSide + 2];
    __shared__ __align__(16) float b[kProductSide][kProductSide + 4];
    const int across = divide_up(outputs.inner, kProductSide);
    const int down = divide_up(outputs.length, kProductSide);
    const int matrix = blockIdx.x / across / down;
    const int top = blockIdx.x / across % down * kProductSide;
    const int start = blockIdx.x % across * kProductSide;
    const int y = threadIdx.x / 8 * 2;
    const int x = threadIdx.x % 8 * 4;
    TileFetch rows(left, matrix, top, outputs.length);
    TileFetch columns(right, matrix, start, outputs.inner);
    await_inputs();
    rows.fetch(0, depth);
    columns.fetch(0, depth);
    float sums[2][4] = {};
    for (int first = 0; first < depth; first += kProductSide) {
        __syncthreads();
        rows.share(a);
        columns.share(b);
        __syncthreads();
        rows.fetch(first + kProductSide, depth);
        columns.fetch(first + kProductSide, depth);
#pragma unroll
        for (int k = 0; k < kProductSide; ++k) {
            const float2 two = *reinterpret_cast<const float2*>(&a[k][y]);
            const float4 four = *reinterpret_cast<const float4*>(&b[k][x]);
            const float factors[] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                sums[0][j] += two.x * factors[j];
                sums[1][j] += two.y * factors[j];
            }
        }
    }
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        const int row = top + y + i / 4;
        const int column = start + x + i % 4;
        if (row < outputs.length && column < outputs.inner)
            output[(matrix * outputs.length + row) * outputs.inner + column] = sums[i / 4][i % 4];
    }
}

constexpr int kSplitRows = 16;
constexpr int kSplitWarps = 4;

/// Starts a warp's copy of kLines lines of 32 values, kWidth values at a time. Beyond `lines` and
/// `length` they are zeros.
template <int kWidth, int kLines, int kPitch>
__device__ void start_tile_copy(float (&tile)[kLines][kPitch], const float* from, int pitch,
                                int lines, int length) {
    using Chunk = std::conditional_t<kWidth == 4, uint4, float>;
    const int own = threadIdx.x % kWarp * kWidth;
    const int place = own % kWarp;
#pragma unroll
    for (int i = 0; i < kLines; i += kWidth) {
        const int line = i + own / kWarp;
        start_copy(reinterpret_cast<Chunk*>(&tile[line][place]),
                   reinterpret_cast<const Chunk*>(from + line * pitch + place),
                   line < lines && place < length);
    }
}

// A warp takes every fourth stretch of 32 terms, and each of its threads sums 4 rows by 4 columns.
// `left` is contiguous along the sum, and `right` along the columns.
template <int kCopyWidth>
__global__ void __launch_bounds__(kSplitWarps* kWarp)
    multiply_split_product(Rows outputs, int depth, Factor left, Factor right, float* output) {
    struct alignas(16) Four {
        float at[4];
    };
    __shared__ __align__(16) float lefts[kSplitWarps][kSplitRows][kWarp + 4];
    __shared__ __align__(16) float rights[kSplitWarps][kWarp][kWarp];
    const int warp = threadIdx.x / kWarp;
    const int lane = threadIdx.x % kWarp;
    auto& a = lefts[warp];
    auto& b = rights[warp];
    const int across = divide_up(outputs.inner, kWarp);
    const int down = divide_up(outputs.length, kSplitRows);
    const int matrix = blockIdx.x / across / down;
    const int top = blockIdx.x / across % down * kSplitRows;
    const int start = blockIdx.x % across * kWarp;
    const int column = start + lane;
    // Lanes 1 apart share their rows, and lanes 2 apart their columns, which halves a load's
    // cycles.
    const int y = (lane >> 1 & 1) | (lane >> 3 & 2);
    const int x = 4 * ((lane & 1) | (lane >> 1 & 6));
    const float* own_rows = left.line(matrix, top);
    const float* own_columns = right.line(matrix, start);
    await_inputs();
    float sums[4][4] = {};
    for (int first = warp * kWarp; first < depth; first += kSplitWarps * kWarp) {
        start_tile_copy<kCopyWidth>(a, own_rows + first, depth, outputs.length - top,
                                    depth - first);
        start_tile_copy<kCopyWidth>(b, own_columns + first * outputs.inner, outputs.inner,
                                    depth - first, outputs.inner - start);
        end_copy_group();
        await_copies<0>();
        __syncwarp();
#pragma unroll 2
        for (int k = 0; k < kWarp; k += 4) {
            Four rows[4];
            Four terms[4];
#pragma unroll
            for (int i = 0; i < 4; ++i) {
                rows[i] = *reinterpret_cast<const Four*>(&a[y + 4 * i][k]);
                terms[i] = *reinterpret_cast<const Four*>(&b[k + i][x]);
            }
#pragma unroll
            for (int i = 0; i < 64; ++i)
                sums[i / 4 % 4][i % 4] += rows[i / 4 % 4].at[i / 16] * terms[i / 16].at[i % 4];
        }
        __syncwarp();
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) b[y + i / 4 * 4][x + i % 4] = sums[i / 4][i % 4];
    __syncthreads();
    for (int row = warp; row < kSplitRows; row += kSplitWarps) {
        float sum = 0;
#pragma unroll
        for (const auto& part : rights) sum += part[row][lane];
        if (top + row < outputs.length && column < outputs.inner)
            output[(matrix * outputs.length + top + row) * outputs.inner + column] = sum;
    }
}

template <bool kIsTiled>
void launch_product(Rows outputs, int depth, Factor left, Factor right, const Buffers& buffers) {
    const int tiles = outputs.outer * divide_up(outputs.length, kProductSide) *
                      divide_up(outputs.inner, kProductSide);
    launch(kIsTiled ? multiply_product_tiles : multiply,
           kIsTiled ? tiles : divide_up(outputs.count(), kBlock),
           kIsTiled ? kProductThreads : kBlock, buffers.stream, outputs, depth, left, right,
           buffers.output);
}

Factor operand_of(const ProductProblem& p, const Buffers& buffers, int operand, int outer_step,
                  int depth_step) {
    return {buffers.operands[operand], p.stored[operand], p.matrix_size(operand), outer_step,
            depth_step};
}

template <bool kIsTiled>
void multiply_all(const ProductProblem& p, const Buffers& buffers) {
    launch_product<kIsTiled>({p.count, p.rows, p.columns}, p.depth,
                             operand_of(p, buffers, 0, p.depth, 1),
                             operand_of(p, buffers, 1, 1, p.columns), buffers);
}

int split_tiles(const ProductProblem& p) {
    return p.count * divide_up(p.rows, kSplitRows) * divide_up(p.columns, kWarp);
}

void multiply_all_split(const ProductProblem& p, const Buffers& buffers) {
    const auto is_aligned = [&](int operand, int pitch) {
        return pitch % 4 == 0 &&
               reinterpret_cast<std::uintptr_t>(buffers.operands[operand]) % 16 == 0;
    };
    const bool is_wide = is_aligned(0, p.depth) && is_aligned(1, p.columns);
    launch(is_wide ? multiply_split_product<4> : multiply_split_product<1>, split_tiles(p),
           kSplitWarps * kWarp, buffers.stream, Rows{p.count, p.rows, p.columns}, p.depth,
           operand_of(p, buffers, 0, p.depth, 1), operand_of(p, buffers, 1, 1, p.columns),
           buffers.output);
}

template <bool kIsTiled>
void multiply_all_back(const ProductProblem& p, const Buffers& buffers) {
    const int size = p.rows * p.columns;
    if (buffers.operand == 0) {
        launch_product<kIsTiled>({p.count, p.rows, p.depth}, p.columns,
                                 {buffers.input, p.count, size, p.columns, 1},
                                 operand_of(p, buffers, 1, p.columns, 1), buffers);
    } else {
        launch_product<kIsTiled>({p.count, p.depth, p.columns}, p.rows,
                                 operand_of(p, buffers, 0, 1, p.depth),
                                 {buffers.input, p.count, size, 1, p.columns}, buffers);
    }
}

template <class Run>
KernelVariants product_variants(const ProductProblem& product, Run naive, Run tiled) {
    constexpr int kShortestSide = 8;
    KernelVariants variants = only("naive", "One thread for each value.", naive, product);
    if (std::min({product.rows, product.depth, product.columns}) >= kShortestSide) {
        variants.push_back(only(
            "tiled", "Multiplies 32x32 tiles in shared memory, and fetches the next meanwhile.",
            tiled, product)[0]);
    }
    return variants;
}

}  // namespace

KernelVariants variants_for(const ProductProblem& product) {
    constexpr int kMostSplitTiles = 1200;
    KernelVariants variants = product_variants(product, multiply_all<false>, multiply_all<true>);
    if (variants.size() > 1 && product.depth >= kSplitWarps * kWarp &&
        split_tiles(product) <= kMostSplitTiles) {
        variants.push_back(only("split", "Four warps share the sum of each 16x32 tile.",
                                multiply_all_split, product)[0]);
    }
    return variants;
}

KernelVariants backward_variants_for(const ProductProblem& product) {
    return product_variants(product, multiply_all_back<false>, multiply_all_back<true>);
}

}  // namespace convscope::kernels::cuda
