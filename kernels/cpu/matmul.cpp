// Before oneDNN 3.11.2, sgemm's kernels move the stack pointer into a block on the heap if the
// depth is past what they keep on the stack. A signal's handler then writes over whatever lies
// below that block. So no call is that deep: a thread takes a tile of the product, and adds up its
// slices.
#include "kernels/cpu/matmul.hpp"

#include <algorithm>
#include <cstdint>
#include <new>
#include <stdexcept>
#include <utility>

#include <dnnl.h>
#include <omp.h>

#include "kernels/common/scalar.hpp"
#include "kernels/cpu/cut.hpp"

namespace convscope::kernels::cpu {
namespace {

constexpr std::int64_t kProductsWorthThreads = 1 << 18;

/// 16 KiB of stack, less 256 bytes, hold this many rows of 48 floats for AVX-512, or of 16.
int deepest_call() {
    const bool has_avx512 =
        (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core) == dnnl_cpu_isa_avx512_core;
    return has_avx512 ? 84 : 252;
}

/// Tiles small enough to stay in the cache from slice to slice, and a fair share for each thread.
std::pair<Cut, Cut> tiles_for(int rows, int columns, int threads) {
    constexpr int kManyTilesEach = 6;
    Cut down{rows, 8, divide_up(rows, 256)};
    Cut across{columns, 48, divide_up(columns, 384)};
    while (down.parts * across.parts % threads != 0 &&
           down.parts * across.parts < kManyTilesEach * threads &&
           (down.can_be_finer() || across.can_be_finer())) {
        const bool is_wide = columns / across.parts > std::max(rows / down.parts, 2 * across.unit);
        ++(is_wide || !down.can_be_finer() ? across : down).parts;
    }
    return {down, across};
}

template <class Value>
MatrixView<Value> from(MatrixView<Value> matrix, std::int64_t row, std::int64_t column) {
    if (matrix.is_transposed) std::swap(row, column);
    matrix.data += row * matrix.row_stride + column;
    return matrix;
}

dnnl_status_t sgemm(int rows, int columns, int depth, MatrixView<const float> left,
                    MatrixView<const float> right, MatrixView<float> product, bool adds) {
    return dnnl_sgemm(left.is_transposed ? 'T' : 'N', right.is_transposed ? 'T' : 'N', rows,
                      columns, depth, 1.0F, left.data, left.row_stride, right.data,
                      right.row_stride, adds ? 1.0F : 0.0F, product.data, product.row_stride);
}

void check(dnnl_status_t status) {
    if (status == dnnl_out_of_memory) throw std::bad_alloc();
    if (status != dnnl_success) throw std::runtime_error("oneDNN refused a matrix product");
}

}  // namespace

void matmul(int rows, int columns, int depth, MatrixView<const float> left,
            MatrixView<const float> right, MatrixView<float> product, bool adds) {
    static const int deepest = deepest_call();
    // A matrix times a vector goes to other kernels, which leave the stack alone.
    if (depth <= deepest || rows <= 1 || columns <= 1)
        return check(sgemm(rows, columns, depth, left, right, product, adds));

    const bool is_shared =
        omp_in_parallel() == 0 && std::int64_t{rows} * columns * depth > kProductsWorthThreads;
    const std::pair tiles = tiles_for(rows, columns, is_shared ? thread_count() : 1);
    const Cut down = tiles.first;
    const Cut across = tiles.second;
    const Cut along{depth, 4, divide_up(depth, deepest)};
    const int count = down.parts * across.parts;
    dnnl_status_t status = dnnl_success;
#pragma omp parallel for schedule(dynamic) if (is_shared && count > 1)
    for (int tile = 0; tile < count; ++tile) {
        const int y = tile % down.parts;
        const int x = tile / down.parts;
        for (int slice = 0; slice < along.parts; ++slice) {
            const dnnl_status_t own =
                sgemm(down.size(y), across.size(x), along.size(slice),
                      from(left, down.start(y), along.start(slice)),
                      from(right, along.start(slice), across.start(x)),
                      from(product, down.start(y), across.start(x)), adds || slice > 0);
            if (own == dnnl_success) continue;
#pragma omp atomic write
            status = own;
        }
    }
    check(status);
}

int thread_count() {
    return omp_get_max_threads();
}

}  // namespace convscope::kernels::cpu
