// output[pixel, channel] = sum(k) patch[pixel, k] * weights[channel, k]
//
// Both operands are rows of 16-byte chunks (operands.hpp). A block copies a step of both into
// shared memory, several steps ahead and without waiting, and multiplies the oldest
// (tile_math.cuh). The sums go back through shared memory, so that each thread finishes whole
// octets. Blocks that share a sum add their tiles in a fixed order: within a cluster, or else in a
// second kernel.
#include <utility>

#include "kernels/cuda/gemm/cluster.cuh"
#include "kernels/cuda/gemm/operands.hpp"
#include "kernels/cuda/gemm/tile_copies.cuh"
#include "kernels/cuda/gemm/tiles.hpp"
#include "kernels/cuda/nhwc/chain.hpp"
#include "kernels/cuda/runtime/epilogue.cuh"

namespace convscope::kernels::cuda {
namespace {

/// One output of a grouped convolution, from its own group alone. In a tile, the other groups'
/// inputs meet zero weights, which would let their NaN through.
template <class Stored>
__device__ float sum_own_group(const Geometry& g, const Operands& operands, int first_channel,
                               Spot at) {
    const ConvProblem& conv = g.conv;
    const int values = g.terms.chunk_values;
    const int y = at.place / conv.x.output;
    const auto* weights =
        reinterpret_cast<const Stored*>(operands.weights + at.channel * g.terms.steps * kStep);
    float sum = operands.bias ? operands.bias[at.channel] : 0.0F;
#pragma unroll 1
    for (int k = 0; k < g.terms.depth * values; ++k) {
        const Term term(g, k / values);
        const int in = (g.terms.first_chunk(first_channel) + term.chunk) * values + k % values;
        const int row = conv.y.source(y, term.ky);
        const int column = conv.x.source(at.place - y * conv.x.output, term.kx);
        if (in / g.terms.group_inputs != at.channel / g.terms.group_outputs ||
            !conv.y.contains(row) || !conv.x.contains(column))
            continue;
        const int pixel = (at.item * conv.y.input + row) * conv.x.input + column;
        sum += float(weights[k]) * float(reinterpret_cast<const Stored*>(
                                       operands.input + pixel * g.terms.pixel_chunks)[in]);
    }
    return sum;
}

template <class T>
__device__ void mend_groups(const Geometry& g, const Operands& operands, int first_channel,
                            int first_pixel, float* tile) {
    using Stored = std::conditional_t<T::kMath == TileMath::Half, __half, float>;
#pragma unroll 1
    for (int i = threadIdx.x; i < T::kPixels * T::kChannels; i += T::kThreads) {
        float& sum = tile[i / T::kChannels * T::kPitch + i % T::kChannels];
        const int pixel = first_pixel + i / T::kChannels;
        const Spot at{pixel / g.conv.out_plane(), first_channel + i % T::kChannels,
                      pixel % g.conv.out_plane()};
        if (isnan(sum) && at.item < g.conv.batch && at.channel < g.conv.out_channels)
            sum = sum_own_group<Stored>(g, operands, first_channel, at);
    }
    __syncthreads();
}

/// Finishes this block's pixels, whose sums lie in `tile` as [part][pixel][kPitch].
template <class T>
__device__ void finish_tile(const Geometry& g, const Operands& operands, const Finisher& finish,
                            int first_channel, int first_pixel, const float* tile) {
    constexpr int kAllAbreast = T::kChannels == 32 ? 2 : T::kChannels == 64 ? 3 : 4;
    constexpr int kSpots = T::kBlocks * T::kThreads <= 512 ? 4 : 2;  // As the registers allow.
    const int shift =
        finish.touches_nchw() && !operands.partials ? 1 : kAllAbreast;  // See OctetOrder.
    const int before = g.is_clustered ? blockIdx.y * g.own_pixels : 0;
    const int pixels =
        min(min(g.own_pixels, T::kPixels - before), finish.maps().rows() - first_pixel - before);
    const int octets = g.own_pixels << kAllAbreast;
#pragma unroll 1
    for (int first = threadIdx.x; first < octets; first += kSpots * T::kThreads) {
        Places<kSpots, kOctet> places;
        const float* starts[kSpots];
        Octet sums[kSpots];
#pragma unroll
        for (int i = 0; i < kSpots; ++i) {
            const int index = first + i * T::kThreads;
            const int layer = g.by_own_pixels.divide(index >> shift);
            const int pixel = (index >> shift) - layer * g.own_pixels;
            const int channel = ((layer << shift) + (index & ((1 << shift) - 1))) * kOctet;
            const int item = g.by_plane.divide(first_pixel + before + pixel);
            const Spot at{item, first_channel + channel,
                          first_pixel + before + pixel - item * g.conv.out_plane()};
            const bool exists =
                index < octets && pixel < pixels && at.channel < g.conv.out_channels;
            places.set(i, finish.maps(), at, exists);
            starts[i] = tile + (exists ? pixel * T::kPitch + channel : 0);
            load_octet(starts[i], sums[i]);
        }
#pragma unroll 2
        for (int part = 1; g.is_clustered && part < gridDim.y; ++part) {
#pragma unroll
            for (int i = 0; i < kSpots; ++i) {
                Octet terms;
                load_octet(starts[i] + part * g.own_pixels * T::kPitch, terms);
#pragma unroll
                for (int k = 0; k < kOctet; ++k) sums[i][k] += terms[k];
            }
        }
        if (operands.partials) {
            places.template store_nhwc<float>(
                operands.partials + blockIdx.y * nhwc_count(finish.maps()), finish.maps(), sums);
        } else {
            finish(places, sums);
        }
    }
}

/// What one block of a cluster gets from each.
template <class T>
__device__ int part_bytes(const Geometry& g, int block) {
    return min(g.own_pixels, T::kPixels - block * g.own_pixels) * T::kPitch * sizeof(float);
}

/// Puts the sums into the shared memory of the blocks that finish them, in place of the stages.
template <class T>
__device__ void share_sums(const Geometry& g, const Operands& operands, int first_channel,
                           int first_pixel, TileSums<T>& sums, uint4* stages) {
    auto* tile = reinterpret_cast<float*>(stages);
#if __CUDA_ARCH__ >= 900
    if (g.is_clustered) {
        const Mailbox mailbox(stages + g.mailbox_chunk);
        float* outgoing = tile + (T::kPixels + TileShape::kLargestCluster) * T::kPitch;
        arrive_in_cluster();  // This thread is done with the stages.
        __syncthreads();
        // A bulk copy may not go to its own block, so those pixels are put in place at once.
        sums.share([&](int pixel) {
            return g.by_own_pixels.divide(pixel) == blockIdx.y ? tile : outgoing;
        });
        publish_copies();
        __syncthreads();
        await_cluster();
        if (const int block = threadIdx.x; block < gridDim.y && block != blockIdx.y) {
            mailbox.send(block, tile + blockIdx.y * g.own_pixels * T::kPitch,
                         outgoing + block * g.own_pixels * T::kPitch, part_bytes<T>(g, block));
        }
        mailbox.await();
        return arrive_in_cluster();
    }
#endif
    bool has_strays = false;
    if (g.conv.groups > 1) {
        has_strays = __syncthreads_or(sums.has_nan());
    } else {
        __syncthreads();
    }
    sums.share([&](int /*pixel*/) { return tile; });
    __syncthreads();
    if (has_strays) mend_groups<T>(g, operands, first_channel, first_pixel, tile);
}

template <class T>
__device__ void prefetch_residuals(const Geometry& g, const Finisher& finish, int first_channel,
                                   int first_pixel) {
    constexpr int kAtOnce = 32;
    constexpr int kAcross = T::kChannels / kAtOnce;
    for (int i = threadIdx.x; i < T::kPixels * kAcross; i += T::kThreads) {
        const Spot at{0, first_channel + i % kAcross * kAtOnce, first_pixel + i / kAcross};
        if (at.channel < g.conv.out_channels && at.place < finish.maps().rows())
            finish.prefetch_residual(at);
    }
}

// Grid: tiles, with those of the same pixels side by side, x parts of the sum.
template <class T>
__global__ void __launch_bounds__(T::kThreads, T::kBlocks)
    multiply_staged(const __grid_constant__ Geometry g, const __grid_constant__ Operands operands,
                    const __grid_constant__ Finisher finish) {
    extern __shared__ __align__(1024) uint4 memory[];
    uint4* stages = memory + T::kFirstStage * T::kStageChunks;
    const int pixel_tile = g.by_channel_tiles.divide(blockIdx.x);
    const int first_channel = (blockIdx.x - pixel_tile * g.channel_tiles) * T::kChannels;
    const int first_pixel = pixel_tile * T::kPixels;
    const int first_step = blockIdx.y * g.part_steps;
    const int steps = min(g.part_steps, g.terms.steps - first_step);
    Copier<T> copier(g, operands, first_channel, first_pixel, first_step);

    // The weights do not depend on the previous kernel, so they are loaded while it still runs.
#pragma unroll
    for (int step = 0; step < T::kStages - 1; ++step) {
        if (step < steps) copier.copy_weights(step, stages + step * T::kStageChunks);
    }
    if (pixel_tile == 0) {
        copier.prefetch_weights(T::kStages - 1, steps);
        if (const int channel = first_channel + threadIdx.x * kOctet;
            channel < min(first_channel + T::kChannels, g.conv.out_channels))
            finish.prefetch_constants(channel);
    }
#if __CUDA_ARCH__ >= 900
    if (g.is_clustered && threadIdx.x == 0)
        Mailbox(memory + g.mailbox_chunk).expect((gridDim.y - 1) * part_bytes<T>(g, blockIdx.y));
#endif
    const int biases = blockIdx.y == 0 ? operands.biases : 0;
    TileSums<T> sums(operands.bias + first_channel, opaque(biases - first_channel));
    await_inputs();
#pragma unroll
    for (int step = 0; step < T::kStages - 1; ++step) {
        if (step < steps) copier.copy_patches(step, stages + step * T::kStageChunks);
        end_copy_group();
    }
    if (finish.has_residual()) prefetch_residuals<T>(g, finish, first_channel, first_pixel);

    constexpr int kLastStage = (T::kStages - 1) * T::kStageChunks;
    int oldest = 0;
    int spare = kLastStage;
#pragma unroll 1
    for (int ahead = T::kStages - 1; ahead < steps + T::kStages - 1; ++ahead) {
        await_copies<T::kStages - 2>();
        uint4* rests = memory + ahead % 2U * T::kChannels * kStep;
        sums.prepare_step(stages + oldest, rests);
        __syncthreads();  // This step has arrived, and nobody still reads the last one's stage.
        if constexpr (T::kIsAsynchronous) sums.start_step(stages + oldest, rests);
        if (ahead < steps) {
            copier.copy_weights(ahead, stages + spare);
            copier.copy_patches(ahead, stages + spare);
        }
        end_copy_group();
        if constexpr (!T::kIsAsynchronous) sums.start_step(stages + oldest, rests);
        spare = oldest;
        oldest = oldest == kLastStage ? 0 : oldest + T::kStageChunks;
        sums.end_step();
    }
    share_sums<T>(g, operands, first_channel, first_pixel, sums, memory);
    finish_tile<T>(g, operands, finish, first_channel, first_pixel,
                   reinterpret_cast<float*>(memory));
#if __CUDA_ARCH__ >= 900
    if (g.is_clustered) await_cluster();  // All that this block sent has come.
#endif
}

struct TileKernel {
    void (*kernel)(Geometry, Operands, Finisher);
    std::string_view name;
    std::string_view summary;
};

/// In the order of kTileShapes.
const std::array<TileKernel, kTileShapes.size()> kTileKernels{{
    {multiply_staged<Tile<0>>, "fp32 64x64",
     "Multiplies tiles of NHWC operands in fp32, and copies the next ones meanwhile."},
    {multiply_staged<Tile<1>>, "3 x TF32",
     "Tensor cores: three TF32 products of split operands keep fp32's accuracy."},
    {multiply_staged<Tile<2>>, "fp16 64x64",
     "Tensor cores multiply fp16 tiles that are copied three steps ahead, and sum in fp32."},
    {multiply_staged<Tile<3>>, "fp16 128x32",
     "Narrow fp16 tiles, which waste less on few channels or small groups."},
    {multiply_staged<Tile<4>>, "fp16 128x64",
     "Tiles of more pixels, so that each weight that is fetched serves twice the products."},
    {multiply_staged<Tile<5>>, "fp16 128x128",
     "Larger tiles, so that each value that is fetched serves twice the products."},
}};

Geometry geometry_of(ConvProblem conv, const Tiling& tiling) {
    const TileShape& shape = kTileShapes[tiling.shape];
    const Terms terms(conv, shape);
    for (Axis* axis : {&conv.y, &conv.x}) {
        if (!terms.is_thin) break;
        axis->input = padded_extent(*axis);
        axis->pad = 0;
    }
    const int channel_tiles = divide_up(conv.out_channels, shape.channels);
    const int part_steps = divide_up(terms.steps, tiling.parts);
    const int own_pixels = divide_up(shape.pixels, tiling.is_clustered ? tiling.parts : 1);
    return {.conv = conv,
            .terms = terms,
            .by_plane = Divisor(conv.out_plane()),
            .by_width = Divisor(conv.x.output),
            .by_run = Divisor(terms.taps * terms.run_chunks),
            .by_run_chunks = Divisor(terms.run_chunks),
            .by_taps_across = Divisor(terms.taps_across),
            .by_y_dilation = Divisor(conv.y.dilation),
            .by_x_dilation = Divisor(conv.x.dilation),
            .by_channel_tiles = Divisor(channel_tiles),
            .channel_tiles = channel_tiles,
            .part_steps = part_steps,
            .has_padding = is_padded(conv),
            .is_clustered = tiling.is_clustered,
            .own_pixels = own_pixels,
            .by_own_pixels = Divisor(own_pixels),
            .mailbox_chunk = shape.shared_bytes(part_steps, tiling.is_clustered) / 16 - 1};
}

/// Blocks that start early crowd onto the multiprocessors that are free first. Asking for this much
/// shared memory keeps each to its share, at the price of starting later.
int bytes_to_spread(int blocks, const Tiling& tiling) {
    const TileShape& shape = kTileShapes[tiling.shape];
    const int each = divide_up(blocks, multiprocessor_count());
    if (!overlaps_launches() || each >= shape.blocks) return 0;
    return this_gpu().shared_bytes / (each + 1) + 1024;
}

Variant tile_variant(const ConvProblem& conv, const Tiling& tiling, bool is_dense) {
    const TileShape& shape = kTileShapes[tiling.shape];
    const TileKernel& code = kTileKernels[tiling.shape];
    const Geometry g = geometry_of(conv, tiling);
    const Precision precision = shape.math == TileMath::Half ? Precision::Half : Precision::Full;
    const Rows input = input_maps(conv);
    const Rows output = output_maps(conv);
    const std::int64_t input_floats = g.terms.is_thin
                                          ? std::int64_t{4} * conv.batch * g.conv.in_plane()
                                          : conversion_floats(input, precision);
    const int parts = tiling.parts;
    const bool has_partials = parts > 1 && !tiling.is_clustered;
    const int tiles = g.channel_tiles * divide_up(output.rows(), shape.pixels);
    const LaunchShape grid{dim3(tiles, parts), shape.threads,
                           std::max(shape.shared_bytes(g.part_steps, tiling.is_clustered),
                                    bytes_to_spread(tiles * parts, tiling)),
                           tiling.is_clustered};
    reserve_shared_memory(code.kernel, this_gpu().shared_bytes);
    const auto run = [=, kernel = code.kernel](const Buffers& buffers) {
        if (g.terms.is_thin) stage_thin_input(conv, g.terms, buffers);
        const void* chunks = g.terms.is_thin
                                 ? buffers.workspace
                                 : as_nhwc(input, precision, buffers.input, buffers.nhwc[0],
                                           buffers.workspace, buffers.stream);
        const Operands operands{static_cast<const uint4*>(chunks),
                                reinterpret_cast<const uint4*>(buffers.weights), buffers.bias,
                                buffers.bias ? conv.out_channels : 0,
                                has_partials ? buffers.workspace + input_floats : nullptr};
        launch(kernel, grid, buffers.stream, g, operands, Finisher(buffers, output));
        if (has_partials) finish_parts(output, parts, operands.partials, buffers);
    };
    return {.name = code.name,
            .summary = code.summary,
            .run = run,
            .workspace_floats = input_floats + (has_partials ? parts * nhwc_count(output) : 0),
            .packing = tiled_weights(conv, shape, is_dense),
            .precision = precision,
            .reads = g.terms.is_thin ? Reads::Nchw : Reads::Nhwc,
            .has_epilogue = true};
}

}  // namespace

KernelVariants tile_variants(const ConvProblem& conv, bool is_dense) {
    KernelVariants variants;
    for (const Tiling& tiling : tilings_for(conv, this_gpu()))
        variants.push_back(tile_variant(conv, tiling, is_dense));
    return variants;
}

}  // namespace convscope::kernels::cuda
