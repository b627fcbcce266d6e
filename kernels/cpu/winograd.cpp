// Winograd's F(4x4, 3x3) (Lavin and Gray, 2016): 36 products give a 4x4 tile that otherwise takes
// 144. A 6x6 patch d and a filter g are transformed, multiplied place by place and summed over the
// channels, and transformed back: y = A' [sum (G g G') . (B' d B)] A. For each of the 36 places
// that is a matrix product, [tiles x inputs] * [inputs x outputs].
//
// The interpolation points are 0, +-a, +-b and infinity. With a = 5/8 and b = 3/2, rounding errors
// are several times smaller than with the usual 1 and 2.
#include "kernels/cpu/winograd.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <utility>
#include <vector>

#include "kernels/cpu/cut.hpp"
#include "kernels/cpu/epilogue.hpp"
#include "kernels/cpu/matmul.hpp"
#include "kernels/cpu/microkernel.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

constexpr float kA = 0.625F;
constexpr float kB = 1.5F;
constexpr int kTile = 4;
constexpr int kPatch = 6;
constexpr int kPlaces = kPatch * kPatch;
constexpr int kLanes = 8;  ///< The channels that are transformed together.

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop the vectors' attributes

using Lanes [[gnu::vector_size(4 * kLanes)]] = float;

/// A vector at any address.
struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Lanes lanes;
};

Unaligned* at(float* values) {
    return reinterpret_cast<Unaligned*>(values);
}

/// B' d, where both have their six values these many floats apart.
[[gnu::always_inline]] inline void spread(float* from, int from_step, float* to, int to_step) {
    Lanes d[kPatch];
    for (int i = 0; i < kPatch; ++i) d[i] = at(from + i * from_step)->lanes;
    const Lanes even_a = d[4] - kB * kB * d[2];
    const Lanes odd_a = d[3] - kB * kB * d[1];
    const Lanes even_b = d[4] - kA * kA * d[2];
    const Lanes odd_b = d[3] - kA * kA * d[1];
    at(to)->lanes = even_a - kA * kA * (d[2] - kB * kB * d[0]);
    at(to + to_step)->lanes = even_a + kA * odd_a;
    at(to + 2 * to_step)->lanes = even_a - kA * odd_a;
    at(to + 3 * to_step)->lanes = even_b + kB * odd_b;
    at(to + 4 * to_step)->lanes = even_b - kB * odd_b;
    at(to + 5 * to_step)->lanes = d[5] - kB * kB * d[3] - kA * kA * odd_a;
}

/// A' m: four values from six.
[[gnu::always_inline]] inline void collect(float* from, int from_step, float* to, int to_step) {
    Lanes m[kPatch];
    for (int i = 0; i < kPatch; ++i) m[i] = at(from + i * from_step)->lanes;
    const Lanes sum_a = m[1] + m[2];
    const Lanes rest_a = m[1] - m[2];
    const Lanes sum_b = m[3] + m[4];
    const Lanes rest_b = m[3] - m[4];
    at(to)->lanes = m[0] + sum_a + sum_b;
    at(to + to_step)->lanes = kA * rest_a + kB * rest_b;
    at(to + 2 * to_step)->lanes = kA * kA * sum_a + kB * kB * sum_b;
    at(to + 3 * to_step)->lanes = kA * kA * kA * rest_a + kB * kB * kB * rest_b + m[5];
}

// NOLINTEND(modernize-avoid-c-arrays)

/// G g
std::array<double, kPatch> spread_taps(double g0, double g1, double g2) {
    constexpr double kAa = kA * kA;
    constexpr double kBb = kB * kB;
    constexpr double kOfA = 1 / (2 * kAa * (kAa - kBb));
    constexpr double kOfB = 1 / (2 * kBb * (kBb - kAa));
    return {g0 * (1 / (kAa * kBb)),           kOfA * (g0 + kA * g1 + kAa * g2),
            kOfA * (g0 - kA * g1 + kAa * g2), kOfB * (g0 + kB * g1 + kBb * g2),
            kOfB * (g0 - kB * g1 + kBb * g2), g2};
}

/// Packs the filters as [panel][place][input][output of the panel], then the stored weights.
struct TransformedFilters {
    int inputs;
    int outputs;
    int width;  ///< Of a panel.

    int panels() const { return divide_up(outputs, width); }
    std::size_t panel_start(int panel, int place) const {
        return (std::size_t{1} * panel * kPlaces + place) * inputs * width;
    }
    std::size_t stored_start() const { return panel_start(panels(), 0); }

    std::vector<float> operator()(const float* weights) const {
        const std::size_t count = std::size_t{9} * inputs * outputs;
        std::vector<float> packed(stored_start() + count);
        std::copy_n(weights, count, &packed[stored_start()]);
#pragma omp parallel for collapse(2)
        for (int panel = 0; panel < panels(); ++panel) {
            for (int in = 0; in < inputs; ++in) pack_input(weights, panel, in, packed.data());
        }
        return packed;
    }

    void pack_input(const float* weights, int panel, int in, float* packed) const {
        // The places lie a power of two apart, so each cache line is written at one go.
        std::array<std::array<float, 32>, kPlaces> lines{};
        for (int own = 0; own < std::min(width, outputs - panel * width); ++own) {
            const float* g = weights + (std::size_t{1} * (panel * width + own) * inputs + in) * 9;
            const std::array columns{spread_taps(g[0], g[3], g[6]), spread_taps(g[1], g[4], g[7]),
                                     spread_taps(g[2], g[5], g[8])};
            for (int y = 0; y < kPatch; ++y) {
                const auto row = spread_taps(columns[0][y], columns[1][y], columns[2][y]);
                for (int x = 0; x < kPatch; ++x)
                    lines[y * kPatch + x][own] = static_cast<float>(row[x]);
            }
        }
        for (int place = 0; place < kPlaces; ++place)
            std::copy_n(lines[place].data(), width,
                        packed + panel_start(panel, place) + in * width);
    }
};

/// The transformed patches of a band of tile rows lie in the workspace, as [tile][place][input].
struct Layout {
    explicit Layout(const ConvProblem& conv)
        : filters{conv.in_channels, conv.out_channels, 2 * vector_lanes()},
          across(divide_up(conv.x.output, kTile)),
          inputs(divide_up(conv.in_channels, 2 * kLanes) * 2 * kLanes),
          tile_pitch(kPlaces * inputs + 2 * kLanes) {
        // A group is enough tiles to share each weight that is read; a band is what the cache
        // holds.
        constexpr int kGroupTiles = 56;
        constexpr int kBandFloats = 1 << 19;
        group_rows = std::max(kGroupTiles / across, 1);
        const std::int64_t group_floats = std::int64_t{group_rows} * across * tile_pitch;
        band_rows = std::min(
            group_rows * static_cast<int>(std::max<std::int64_t>(kBandFloats / group_floats, 1)),
            divide_up(conv.y.output, kTile));
    }

    TransformedFilters filters;
    int across;  ///< Tiles in a row.
    int inputs;
    int tile_pitch;
    int group_rows;
    int band_rows;
};

/// Transforms one row of tiles, for eight channels. `rows` has room for [6][padded width][8].
CONVSCOPE_VECTORISED void spread_row(const ConvProblem& conv, const Layout& layout,
                                     const float* image, int tile_row, int channel, float* rows,
                                     float* tiles) {
    const int width = layout.across * kTile + 2;
    const int columns = std::min(conv.x.input, width - conv.x.pad);
    const int channels = std::clamp(conv.in_channels - channel, 0, kLanes);
    std::fill_n(rows, kPatch * width * kLanes, 0.0F);
    for (int y = 0; y < kPatch && channels > 0; ++y) {
        const int row = conv.y.source(tile_row * kTile, y);
        if (!conv.y.contains(row)) continue;
        const float* from = image + channel * conv.in_plane() + row * conv.x.input;
        float* __restrict to = rows + (y * width + conv.x.pad) * kLanes;
        std::array<int, kLanes> planes{};  // Past the last channel, that one is read again.
        for (int c = 0; c < kLanes; ++c) planes[c] = std::min(c, channels - 1) * conv.in_plane();
        for (int x = 0; x < columns; ++x) {
            for (int c = 0; c < kLanes; ++c) to[x * kLanes + c] = from[planes[c] + x];
        }
    }
    for (int x = 0; x < width; ++x)
        spread(rows + x * kLanes, width * kLanes, rows + x * kLanes, width * kLanes);
    for (int tile = 0; tile < layout.across; ++tile) {
        float* places = tiles + std::int64_t{tile} * layout.tile_pitch + channel;
        for (int y = 0; y < kPatch; ++y)
            spread(rows + (y * width + tile * kTile) * kLanes, kLanes,
                   places + y * kPatch * layout.inputs, layout.inputs);
    }
}

/// Transforms one row of tiles back, for eight channels, and tells whether all of it is finite.
/// `sums` is [tile][place][output of the panel].
CONVSCOPE_VECTORISED bool collect_row(const ConvProblem& conv, const Layout& layout, float* sums,
                                      int tile_row, int channel, const float* bias, float* rows,
                                      float* image) {
    const int width = layout.across * kTile;
    const int panel = layout.filters.width;
    for (int line = 0; line < layout.across * kPatch; ++line) {
        collect(sums + line * kPatch * panel, panel,
                rows + (line % kPatch * width + line / kPatch * kTile) * kLanes, kLanes);
    }
    Lanes spoilt{};
    for (int x = 0; x < width; ++x) {
        collect(rows + x * kLanes, width * kLanes, rows + x * kLanes, width * kLanes);
        for (int y = 0; y < kTile; ++y) spoilt += at(rows + (y * width + x) * kLanes)->lanes * 0.0F;
    }
    bool is_finite = true;
    for (int c = 0; c < std::min(kLanes, conv.out_channels - channel); ++c) {
        const float shift = bias ? bias[channel + c] : 0.0F;
        is_finite &= spoilt[c] == 0;
        for (int y = 0; y < std::min(kTile, conv.y.output - tile_row * kTile); ++y) {
            float* __restrict to =
                image + (channel + c) * conv.out_plane() + (tile_row * kTile + y) * conv.x.output;
            for (int x = 0; x < conv.x.output; ++x)
                to[x] = rows[(y * width + x) * kLanes + c] + shift;
        }
    }
    return is_finite;
}

/// Some rows of tiles of one image.
struct TileRows {
    int image;
    int first;
    int count;
};

/// Computes one panel of outputs for a group, whose transformed patches start at `tiles`.
bool multiply_group(const ConvProblem& conv, const Layout& layout, const Buffers& buffers,
                    TileRows group, const float* tiles, int panel, float* rows, float* sums) {
    const int width = layout.filters.width;
    for (int place = 0; place < kPlaces; ++place) {
        multiply_panel({.rows = group.count * layout.across,
                        .columns = width,
                        .depth = conv.in_channels,
                        .left = tiles + place * layout.inputs,
                        .left_pitch = layout.tile_pitch,
                        .panel = buffers.weights + layout.filters.panel_start(panel, place),
                        .vectors = 2,
                        .product = sums + place * width,
                        .product_pitch = kPlaces * width});
    }
    const int start = group.image * conv.out_channels * conv.out_plane();
    const int end = std::min((panel + 1) * width, conv.out_channels);
    const int top = group.first * kTile;
    const int pixels = std::min(group.count * kTile, conv.y.output - top) * conv.x.output;
    bool is_finite = true;
    for (int channel = panel * width; channel < end; channel += kLanes) {
        for (int row = 0; row < group.count; ++row) {
            is_finite &= collect_row(
                conv, layout, sums + row * layout.across * kPlaces * width + channel % width,
                group.first + row, channel, buffers.bias, rows, buffers.output + start);
        }
        for (int own = channel; own < std::min(channel + kLanes, end); ++own)
            finish(buffers, start + own * conv.out_plane() + top * conv.x.output, pixels);
    }
    return is_finite;
}

bool convolve_band(const ConvProblem& conv, const Layout& layout, const Buffers& buffers,
                   TileRows band) {
    const float* image = buffers.input + band.image * conv.in_channels * conv.in_plane();
    const auto tiles_from = [&](int row) {
        return buffers.workspace + std::int64_t{row} * layout.across * layout.tile_pitch;
    };
    // Groups are made smaller until every thread has one.
    const int panels = layout.filters.panels();
    const Cut groups{band.count, 1,
                     std::max(divide_up(band.count, layout.group_rows),
                              std::min(divide_up(thread_count(), panels), band.count))};
    std::atomic<bool> is_finite = true;
#pragma omp parallel
    {
        thread_local std::vector<float> room;
        const std::size_t row_floats = std::size_t{kPatch} * (layout.across * kTile + 2) * kLanes;
        const std::size_t sum_floats =
            std::size_t{kPlaces} * layout.group_rows * layout.across * layout.filters.width;
        room.resize(std::max(room.size(), row_floats + sum_floats));
#pragma omp for collapse(2)
        for (int row = 0; row < band.count; ++row) {
            for (int first = 0; first < layout.inputs; first += 2 * kLanes) {
                // One thread fills whole cache lines.
                for (const int channel : {first, first + kLanes})
                    spread_row(conv, layout, image, band.first + row, channel, room.data(),
                               tiles_from(row));
            }
        }
#pragma omp for collapse(2) nowait
        for (int group = 0; group < groups.parts; ++group) {
            for (int panel = 0; panel < panels; ++panel) {
                const int row = groups.start(group);
                if (!multiply_group(conv, layout, buffers,
                                    {band.image, band.first + row, groups.size(group)},
                                    tiles_from(row), panel, room.data(), &room[row_floats]))
                    is_finite = false;
            }
        }
    }
    return is_finite;
}

/// False if some result is not finite.
bool convolve_tiles(const ConvProblem& conv, const Layout& layout, const Buffers& buffers) {
    const int rows = divide_up(conv.y.output, kTile);
    for (int image = 0; image < conv.batch; ++image) {
        for (int first = 0; first < rows && !buffers.is_interrupted(); first += layout.band_rows) {
            if (!convolve_band(conv, layout, buffers,
                               {image, first, std::min(layout.band_rows, rows - first)}))
                return false;
        }
    }
    return true;
}

}  // namespace

bool suits_winograd(const ConvProblem& conv) {
    constexpr int kFewestChannels = 32;
    constexpr int kFewestTiles = 16;
    constexpr int kLeastSaving = 3;
    const auto is_plain = [](const Axis& axis) {
        return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.pad >= 0 &&
               axis.pad <= 2;
    };
    const std::int64_t tiles =
        std::int64_t{divide_up(conv.y.output, kTile)} * divide_up(conv.x.output, kTile);
    return vector_lanes() > 0 && conv.groups == 1 && is_plain(conv.y) && is_plain(conv.x) &&
           std::min(conv.in_channels, conv.out_channels) >= kFewestChannels &&
           tiles >= kFewestTiles &&
           std::int64_t{9} * conv.out_plane() >= tiles * kPlaces * kLeastSaving;
}

Variant winograd_variant(const ConvProblem& conv, std::function<void(const Buffers&)> plain) {
    const Layout layout(conv);
    const auto run = [conv, layout, plain = std::move(plain)](Buffers buffers) {
        if (convolve_tiles(conv, layout, buffers)) return;
        buffers.weights += layout.filters.stored_start();
        plain(buffers);
    };
    return {.name = "Winograd",
            .summary =
                "Transforms 6x6 patches and the filters, so that a quarter of the products give "
                "each 4x4 tile.",
            .run = run,
            .workspace_floats = std::int64_t{layout.band_rows} * layout.across * layout.tile_pitch,
            .packing = Packing(layout.filters),
            .keeps_ties = false};
}

}  // namespace convscope::kernels::cpu
