// How a convolution is cut into tiles for a GPU, and the cost model that chooses among the ways.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "kernels/common/gpu.hpp"

namespace convscope::kernels {

enum class TileMath : std::uint8_t {
    Float,  ///< Plain fp32 multiply-adds.
    Split,  ///< Three TF32 products on tensor cores.
    Half,
};

/// What one block computes: pixels x output channels.
struct TileShape {
    /// 16-byte chunks of the sum that a block takes at a time: one 128-byte line of each row.
    static constexpr int kStep = 8;
    static constexpr int kLargestCluster = 8;  ///< That every GPU with clusters can launch.

    TileMath math;
    int pixels;
    int channels;
    int threads;
    int stages;  ///< The steps that its shared memory holds.
    int blocks;  ///< That a multiprocessor has the registers for.

    constexpr int chunk_values() const { return math == TileMath::Half ? 8 : 4; }
    constexpr int stage_bytes() const { return (pixels + channels) * kStep * 16; }
    /// Of the sums in shared memory; the 8 spreads rows over the banks.
    constexpr int pitch() const { return channels + 8; }
    /// A block of a cluster also receives parts, whose pixels are rounded up, and has a mailbox.
    constexpr int shared_bytes(int steps, bool is_clustered) const {
        const int sums = (is_clustered ? 2 * pixels + kLargestCluster : pixels) * pitch() * 4;
        const int used = std::min(steps + (math == TileMath::Split ? 1 : 0), stages);
        return std::max(used * stage_bytes(), sums) + (is_clustered ? 16 : 0);
    }
};

inline constexpr std::array kTileShapes{
    TileShape{TileMath::Float, 64, 64, 128, 3, 3}, TileShape{TileMath::Split, 64, 64, 128, 4, 3},
    TileShape{TileMath::Half, 64, 64, 256, 4, 3},  TileShape{TileMath::Half, 128, 32, 256, 3, 3},
    TileShape{TileMath::Half, 128, 64, 256, 3, 3}, TileShape{TileMath::Half, 128, 128, 256, 3, 2}};

/// The order of the terms of a sum, in chunks: [runs of channels][taps][chunks of a run]. A run is
/// one step where it can be, so that the taps of one step and the next share cache lines.
struct Terms {
    Terms(const ConvProblem& conv, const TileShape& shape);

    /// The first chunk of a pixel that the tile from this output channel on reads.
    constexpr int first_chunk(int channel) const {
        return channel / group_outputs * group_inputs / chunk_values;
    }

    int chunk_values;
    int group_inputs;
    int group_outputs;
    /// Four channels or fewer are first copied, with their padding, to one chunk for each pixel.
    bool is_thin;
    bool pairs_pixels;  ///< A chunk of halves then holds a pixel and its right-hand neighbour.
    int pixel_chunks;
    int run_chunks;
    int taps_across;
    int taps;
    int depth;
    int steps;
};

/// The positions that an axis's windows read, padding included.
constexpr int padded_extent(const Axis& axis) {
    return axis.source(axis.output - 1, axis.kernel - 1) + axis.pad + 1;
}

constexpr bool is_padded(const ConvProblem& conv) {
    return conv.y.pad != 0 || conv.x.pad != 0 || padded_extent(conv.y) > conv.y.input ||
           padded_extent(conv.x) > conv.x.input;
}

struct Tiling {
    int shape = 0;              ///< An index into kTileShapes.
    int parts = 1;              ///< Split-K: this many blocks share each sum.
    bool is_clustered = false;  ///< They add their parts up themselves, with no second kernel.
    double cycles = 0;
};

/// The shapes that suit the problem on this GPU, each with its best split, slowest first.
std::vector<Tiling> tilings_for(const ConvProblem& conv, const Gpu& gpu);

}  // namespace convscope::kernels
