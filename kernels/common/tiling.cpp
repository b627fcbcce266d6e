#include "kernels/common/tiling.hpp"

#include <cmath>

#include "kernels/common/epilogue.hpp"

namespace convscope::kernels {
namespace {

constexpr int kStep = TileShape::kStep;
constexpr int kMostParts = 32;
constexpr int kMostPaddedTaps = 15;  // A kernel has a bit for each.

/// The FLOPs in a cycle that the kernel's loop sustains, or zero if the GPU cannot run it.
double rate_of(TileMath math, const Gpu& gpu) {
    constexpr double kFloatShare = 0.65;
    constexpr double kTensorShare = 0.7;
    if (math == TileMath::Float) return kFloatShare * gpu.float_rate;
    return kTensorShare * (math == TileMath::Split ? gpu.tf32_rate / 3.0 : gpu.half_rate);
}

/// The time that the busiest multiprocessor takes. Its blocks share its arithmetic and its line to
/// the L2 cache, and those that are resident together hide each other's latency. The constants are
/// fitted to an H200; docs/performance.md says how.
double cycles_of(const ConvProblem& conv, const Tiling& tiling, int all_steps, const Gpu& gpu) {
    constexpr double kBytesInACycle = 48;
    constexpr double kValuesInACycle = 2;  // Through the epilogue.
    constexpr double kBlockLatency = 4300;
    constexpr double kStepLatency = 320;
    constexpr double kClusterLatency = 1100;
    constexpr double kKernelLatency = 5000;
    constexpr double kShareForClusters = 0.8;  // A cluster must fit within one group of them.
    constexpr double kWeightOfBusiest = 0.6;
    const TileShape& shape = kTileShapes[tiling.shape];
    const int steps = divide_up(all_steps, tiling.parts);
    const int pixel_tiles = divide_up(conv.batch * conv.out_plane(), shape.pixels);
    const double pixels = 1.0 * conv.batch * conv.out_plane() / pixel_tiles;
    const double share = tiling.is_clustered && tiling.parts > 2 ? kShareForClusters : 1;
    const double mean = 1.0 * pixel_tiles * divide_up(conv.out_channels, shape.channels) *
                        tiling.parts / (share * gpu.multiprocessors);
    const double blocks = std::max(1.0, std::lerp(mean, std::ceil(mean), kWeightOfBusiest));
    const int resident =
        std::min(shape.blocks, gpu.shared_bytes / shape.shared_bytes(steps, tiling.is_clustered));
    const double step = std::max(2.0 * shape.pixels * shape.channels * kStep *
                                     shape.chunk_values() / rate_of(shape.math, gpu),
                                 (pixels + shape.channels) * kStep * 16 / kBytesInACycle);
    const double latency =
        kBlockLatency + steps * kStepLatency + (tiling.is_clustered ? kClusterLatency : 0);
    return blocks * (steps * step + pixels * shape.channels / kValuesInACycle) +
           std::ceil(mean / resident) * latency +
           (tiling.parts > 1 && !tiling.is_clustered ? kKernelLatency : 0);
}

Tiling best_split(const ConvProblem& conv, int shape, int steps, const Gpu& gpu) {
    const bool may_cluster =
        gpu.has_clusters && kTileShapes[shape].shared_bytes(steps, true) <= gpu.shared_bytes;
    Tiling best{.cycles = HUGE_VAL};
    const auto consider = [&](Tiling tiling) {
        tiling.cycles = cycles_of(conv, tiling, steps, gpu);
        if (tiling.cycles < best.cycles) best = tiling;
    };
    for (int parts = 1; parts <= (conv.groups > 1 ? 1 : std::min(kMostParts, steps)); ++parts) {
        if (divide_up(steps, divide_up(steps, parts)) < parts) continue;  // One would be empty.
        consider({shape, parts, false});
        if (may_cluster && parts > 1 && parts <= TileShape::kLargestCluster)
            consider({shape, parts, true});
    }
    return best;
}

/// The most chunks of a pixel that one tile's groups read.
int widest_window(const ConvProblem& conv, const Terms& terms, int tile_channels) {
    int widest = 1;
    for (int first = 0; first < conv.out_channels; first += tile_channels) {
        const int last = std::min(first + tile_channels, conv.out_channels) - 1;
        const int end = (last / terms.group_outputs + 1) * terms.group_inputs;
        widest = std::max(widest, divide_up(end, terms.chunk_values) - terms.first_chunk(first));
    }
    return widest;
}

}  // namespace

Terms::Terms(const ConvProblem& conv, const TileShape& shape)
    : chunk_values(shape.chunk_values()),
      group_inputs(conv.group_inputs()),
      group_outputs(conv.group_outputs()),
      is_thin(conv.in_channels <= 4 && conv.groups == 1),
      pairs_pixels(is_thin && chunk_values == 8 && conv.x.dilation == 1),
      pixel_chunks(is_thin ? 1 : padded_channels(conv.in_channels) / chunk_values),
      taps_across(pairs_pixels ? divide_up(conv.x.kernel, 2) : conv.x.kernel),
      taps(conv.y.kernel * taps_across) {
    const int window = widest_window(conv, *this, shape.channels);
    run_chunks = window % kStep == 0 ? kStep : window;
    depth = taps * window;
    steps = divide_up(depth, kStep);
}

std::vector<Tiling> tilings_for(const ConvProblem& conv, const Gpu& gpu) {
    constexpr std::int64_t kMostChunks = 1 << 27;
    const double thin_chunks = 1.0 * conv.batch * padded_extent(conv.y) * padded_extent(conv.x);
    if (conv.output_count() == 0 || conv.depth() == 0 || thin_chunks > kMostChunks ||
        !fits_nhwc(input_maps(conv)) || !fits_nhwc(output_maps(conv)))
        return {};
    if (!Terms(conv, kTileShapes[0]).is_thin && is_padded(conv) &&
        std::max(conv.y.kernel, conv.x.kernel) > kMostPaddedTaps)
        return {};
    const bool is_half = gpu.operand_precision(conv.precision) == Precision::Half;
    std::vector<Tiling> tilings;
    for (int index = 0; index < std::ssize(kTileShapes); ++index) {
        const TileShape& shape = kTileShapes[index];
        const int steps = Terms(conv, shape).steps;
        if ((shape.math == TileMath::Half) != is_half || rate_of(shape.math, gpu) == 0 ||
            shape.shared_bytes(steps, false) > gpu.shared_bytes ||
            std::int64_t{conv.out_channels} * steps * kStep > kMostChunks)
            continue;
        tilings.push_back(best_split(conv, index, steps, gpu));
    }
    std::ranges::stable_sort(tilings, std::greater{}, &Tiling::cycles);
    return tilings;
}

}  // namespace convscope::kernels
