// A thread takes a block of the product. For each slice of the sum it packs the block's columns
// into panels, which stay in the second-level cache, and takes a few rows at a time through all of
// them. The slices have a fixed size, so the result does not depend on the number of threads.
#include "kernels/cpu/panels.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include <omp.h>

#include "kernels/cpu/cut.hpp"
#include "kernels/cpu/epilogue.hpp"
#include "kernels/cpu/matmul.hpp"
#include "kernels/cpu/microkernel.hpp"
#include "kernels/cpu/runs.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

constexpr int kDeepestSlice = 256;
constexpr int kPackedFloats = 56 << 10;
constexpr int kWidestBlock = 1024;
constexpr int kRowsAtOnce = 24;
constexpr std::int64_t kProductsWorthThreads = 1 << 17;

struct Blocks {
    Cut down;
    Cut across;
    Cut along;
};

Blocks blocks_for(const Products& p, int threads) {
    constexpr int kManyBlocksEach = 8;
    const int lanes = vector_lanes();
    const Cut along{p.depth, 1, divide_up(p.depth, kDeepestSlice)};
    const int widest =
        std::min(kPackedFloats / divide_up(p.depth, along.parts), kWidestBlock) / lanes;
    Cut across{p.columns, lanes, divide_up(divide_up(p.columns, lanes), widest)};
    Cut down{p.rows, 8, 1};
    // Cutting the rows packs each panel again; cutting the columns reads `left` again.
    const auto count = [&] { return std::int64_t{p.count} * down.parts * across.parts; };
    while (count() % threads != 0 && count() < std::int64_t{kManyBlocksEach} * threads) {
        const bool can_narrow = across.units() >= PanelProduct::kMostVectors * (across.parts + 1);
        const bool can_shorten = down.can_be_finer();
        if (!can_narrow && !can_shorten) break;
        const bool is_wide = 2 * (p.columns / across.parts) > p.rows / down.parts;
        ++(can_narrow && (is_wide || !can_shorten) ? across : down).parts;
    }
    return {down, across, along};
}

/// Panels have three vectors, but the last ones two, since one alone would be slow.
int panel_vectors(int vectors_left) {
    return vectors_left == 4 ? 2 : std::min(vectors_left, PanelProduct::kMostVectors);
}

/// Deals row `k` of a slice out to its panels, with zeros after the last column.
CONVSCOPE_VECTORISED void pack_row(const float* row, int count, int lanes, int k, int depth,
                                   float* panels) {
    constexpr int kAtOnce = 8;
    for (int first = 0, left = divide_up(count, lanes); left > 0;) {
        const int vectors = panel_vectors(left);
        const int width = vectors * lanes;
        float* to = panels + first * depth + k * width;
        for (int i = 0; i < width; i += kAtOnce) {
            if (first + i + kAtOnce <= count) {
                std::memcpy(to + i, row + first + i, kAtOnce * sizeof(float));
                continue;
            }
            for (int j = i; j < i + kAtOnce; ++j) to[j] = first + j < count ? row[first + j] : 0.0F;
        }
        first += width;
        left -= vectors;
    }
}

struct Block {
    int product;
    int top;
    int bottom;
    int first;
    int columns;
};

void hand_on(const Products& p, const Buffers& buffers, const Block& part) {
    const int start = (part.product * p.rows + part.top) * p.columns + part.first;
    const int rows = part.bottom - part.top;
    for (int row = 0; row < rows && p.column_bias; ++row) {
        float* out = buffers.output + start + row * p.columns;
        combine_run(Arithmetic::Add, {out, 1}, {p.column_bias + part.first, 1}, part.columns, out);
    }
    if (part.columns == p.columns) return finish(buffers, start, rows * p.columns);
    for (int row = 0; row < rows; ++row) finish(buffers, start + row * p.columns, part.columns);
}

/// What the epilogue touches, besides the output.
std::vector<const float*> tensors_of(const Buffers& buffers) {
    std::vector<const float*> tensors{buffers.output};
    if (buffers.epilogue == nullptr) return tensors;
    for (const EpilogueStep& step : buffers.epilogue->all()) {
        if (step.result.nchw && step.result.nchw != buffers.output)
            tensors.push_back(step.result.nchw);
        if (step.operand == EpilogueStep::Operand::Whole) tensors.push_back(step.values);
    }
    return tensors;
}

void prefetch(const float* values, int count) {
    for (int i = 0; i < count; i += kLineFloats) __builtin_prefetch(values + i, 0, 2);
}

void pack_slice(const Products& p, const Block& block, int start, int depth, float* row_room,
                float* panels) {
    constexpr int kRowsAhead = 4;
    const int lanes = vector_lanes();
    const float* matrix = p.right ? p.right + block.product * p.depth * p.columns : nullptr;
    for (int k = 0; k < depth; ++k) {
        const float* row = row_room;
        if (matrix) {
            row = matrix + (start + k) * p.columns + block.first;
            // The rows are too short and too far apart for the processor's own prefetcher.
            if (k + kRowsAhead < depth) prefetch(row + kRowsAhead * p.columns, block.columns);
        } else {
            p.gather(block.product, {start + k, block.first, block.columns}, row_room);
        }
        pack_row(row, block.columns, lanes, k, depth, panels);
    }
}

void multiply_block(const Products& p, const Cut& along, const Buffers& buffers,
                    std::span<const float* const> tensors, const Block& block) {
    struct alignas(64) Room {
        std::array<float, kPackedFloats> panels;
        std::array<float, kWidestBlock> row;
    };
    thread_local const std::unique_ptr<Room> room = std::make_unique<Room>();
    const int lanes = vector_lanes();
    const int first_row = block.product % p.left_count * p.rows;
    const int panel_count = divide_up(block.columns, PanelProduct::kMostVectors * lanes);
    for (int slice = 0; slice < along.parts && !buffers.is_interrupted(); ++slice) {
        const int start = along.start(slice);
        const int depth = along.size(slice);
        const bool is_last = slice + 1 == along.parts;
        pack_slice(p, block, start, depth, room->row.data(), room->panels.data());
        for (int top = block.top; top < block.bottom; top += kRowsAtOnce) {
            const int rows = std::min(kRowsAtOnce, block.bottom - top);
            const int corner = (block.product * p.rows + top) * p.columns + block.first;
            const float* left = p.left + (first_row + top) * p.depth + start;
            const int later_rows = std::min(2 * kRowsAtOnce, block.bottom - top);
            for (int panel = 0, first = 0; first < block.columns; ++panel) {
                for (int row = rows + panel; row < later_rows; row += panel_count)
                    prefetch(left + row * p.depth, depth);
                const int vectors = panel_vectors(divide_up(block.columns - first, lanes));
                multiply_panel(
                    {.rows = rows,
                     .columns = block.columns - first,
                     .depth = depth,
                     .left = left,
                     .left_pitch = p.depth,
                     .panel = room->panels.data() + first * depth,
                     .vectors = vectors,
                     .product = buffers.output + corner + first,
                     .product_pitch = p.columns,
                     .adds = slice > 0,
                     .bias = slice == 0 && p.row_bias ? p.row_bias + first_row + top : nullptr,
                     .upcoming = is_last ? tensors : tensors.first(1),
                     .first_upcoming = corner + first + vectors * lanes / 2});
                first += vectors * lanes;
            }
            if (is_last)
                hand_on(p, buffers, {block.product, top, top + rows, block.first, block.columns});
        }
    }
}

}  // namespace

void multiply_by_panels(const Products& p, const Buffers& buffers) {
    const bool is_shared =
        omp_in_parallel() == 0 &&
        std::int64_t{p.count} * p.rows * p.columns * p.depth > kProductsWorthThreads;
    const Blocks blocks = blocks_for(p, is_shared ? thread_count() : 1);
    const int each = blocks.down.parts * blocks.across.parts;
    const std::vector<const float*> tensors = tensors_of(buffers);
#pragma omp parallel for schedule(guided) if (is_shared)
    for (int index = 0; index < p.count * each; ++index) {
        const int y = index % blocks.down.parts;
        const int x = index % each / blocks.down.parts;
        multiply_block(p, blocks.along, buffers, tensors,
                       {index / each, blocks.down.start(y), blocks.down.start(y + 1),
                        blocks.across.start(x), blocks.across.size(x)});
    }
}

}  // namespace convscope::kernels::cpu
