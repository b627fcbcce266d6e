// Dense layers.
//   by output   a thread for each output, along its own row of weights: no two lanes share a line
//   transposed  the same over the transposed matrix; coalesced, but far too few loads are in flight
//   tiled GEMM  a 1x1 convolution whose pixels are the batch; each weight is read once for 64 items
//   TF32, fp16  the same, as gemm/tiles.cu does it
//   reduction   a block for each output reads its row, coalesced, and combines with shuffles
//   skip zeros  for a few items the time goes on reading weights: blocks share out rows as well as
//               columns, load 16 bytes a thread, and never read the row of an input that is zero
#include <algorithm>

#include <cuda_fp16.h>

#include "kernels/common/packing.hpp"
#include "kernels/cuda/dense.hpp"
#include "kernels/cuda/gemm/implicit_gemm.hpp"
#include "kernels/cuda/gemm/tiles.hpp"
#include "kernels/cuda/runtime/epilogue.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

constexpr int kWarps = kBlock / kWarp;
constexpr int kLoadsInFlight = 8;
constexpr int kLargestSkippingBatch = 4;
constexpr int kReductionThreads = 128;
// Below this, one kernel that reads every weight is quicker than two that read half of them.
constexpr int kFewestWeightsToSkip = 1 << 20;

template <bool kIsTransposed>
__global__ void thread_per_output(DenseProblem dense, Buffers buffers) {
    await_inputs();
    const int index = thread_index();
    if (index >= dense.output_count()) return;
    const int out = index % dense.outputs;
    const float* input = buffers.input + index / dense.outputs * dense.inputs;
    float sum = buffers.bias[out];
    for (int in = 0; in < dense.inputs; ++in) {
        sum += input[in] *
               buffers.weights[kIsTransposed ? in * dense.outputs + out : out * dense.inputs + in];
    }
    buffers.output[index] = sum;
}

/// Each thread has kAhead loads of weights in flight.
template <int kAhead, class Finish>
__global__ void __launch_bounds__(kReductionThreads)
    block_per_output(DenseProblem dense, Buffers buffers, const __grid_constant__ Finish finish) {
    const int out = blockIdx.x % dense.outputs;
    const float* input = buffers.input + blockIdx.x / dense.outputs * dense.inputs;
    const float* weights = buffers.weights + out * dense.inputs;
    const float bias = buffers.bias ? buffers.bias[out] : 0.0F;
    const int step = 4 * blockDim.x;
    float4 w[kAhead];
#pragma unroll
    for (int i = 0; i < kAhead; ++i)
        w[i] = load_four(weights, 4 * threadIdx.x + i * step, dense.inputs);
    if (threadIdx.x == 0) finish.prefetch_constants(out);
    await_inputs();
    float sum = 0.0F;
    for (int in = 4 * threadIdx.x; in < dense.inputs; in += kAhead * step) {
        float4 x[kAhead];
#pragma unroll
        for (int i = 0; i < kAhead; ++i) x[i] = load_four(input, in + i * step, dense.inputs);
#pragma unroll
        for (int i = 0; i < kAhead; ++i) {
            sum += w[i].x * x[i].x + w[i].y * x[i].y + w[i].z * x[i].z + w[i].w * x[i].w;
            w[i] = load_four(weights, in + (kAhead + i) * step, dense.inputs);
        }
    }
    sum = blockDim.x == kWarp ? reduce_warp(sum, Sum{}) : reduce_block(sum, Sum{});
    if (threadIdx.x == 0) finish(blockIdx.x, sum + bias);
}

/// The floats that a row of weights takes. Rows of halves are filled up to whole loads.
constexpr int row_floats(const DenseProblem& dense, bool is_half) {
    return is_half ? 4 * divide_up(dense.outputs, 8) : dense.outputs;
}

template <int kEach>
__device__ void add_products(float factor, float4 weights, float (&sums)[kEach]) {
    const float words[] = {weights.x, weights.y, weights.z, weights.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        if constexpr (kEach == 4) {
            sums[i] += factor * words[i];
        } else {
            const float2 two = __half22float2(*reinterpret_cast<const __half2*>(&words[i]));
            sums[2 * i] += factor * two.x;
            sums[2 * i + 1] += factor * two.y;
        }
    }
}

// Grid: tiles of 32 * kEach outputs x slices of 256 inputs x items. A warp takes 32 of the inputs.
template <int kEach>
__global__ void __launch_bounds__(kBlock) skip_zeros(DenseProblem dense, Buffers buffers) {
    constexpr int kColumns = kWarp * kEach;
    __shared__ float active_values[kWarps][kWarp];
    __shared__ int active_rows[kWarps][kWarp];
    __shared__ __align__(16) float warp_sums[kWarps][kColumns];
    const int warp = threadIdx.x / kWarp;
    const int lane = threadIdx.x % kWarp;
    const int width = row_floats(dense, kEach == 8);
    await_inputs();

    const int row = blockIdx.y * kBlock + threadIdx.x;
    const float value = row < dense.inputs ? buffers.input[blockIdx.z * dense.inputs + row] : 0.0F;
    const unsigned active_lanes = __ballot_sync(kAllLanes, value != 0.0F);
    if (value != 0.0F) {
        const int rank = __popc(active_lanes & ((1U << lane) - 1));
        active_values[warp][rank] = value;
        active_rows[warp][rank] = row;
    }
    __syncwarp();

    const int active = __popc(active_lanes);
    float sums[kEach] = {};
    for (int first = 0; first < active; first += kLoadsInFlight) {
        float4 weights[kLoadsInFlight] = {};
#pragma unroll
        for (int i = 0; i < kLoadsInFlight; ++i) {
            if (first + i >= active) continue;
            const float* start = buffers.weights + active_rows[warp][first + i] * width;
            weights[i] = load_four<true>(start, 4 * (blockIdx.x * kWarp + lane), width);
        }
#pragma unroll
        for (int i = 0; i < kLoadsInFlight; ++i) {
            add_products(first + i < active ? active_values[warp][first + i] : 0.0F, weights[i],
                         sums);
        }
    }
#pragma unroll
    for (int i = 0; i < kEach; i += 4) {
        *reinterpret_cast<float4*>(&warp_sums[warp][lane * kEach + i]) = {sums[i], sums[i + 1],
                                                                          sums[i + 2], sums[i + 3]};
    }
    __syncthreads();

    const int out = blockIdx.x * kColumns + threadIdx.x;
    if (threadIdx.x >= kColumns || out >= dense.outputs) return;
    float total = 0.0F;
#pragma unroll
    for (int i = 0; i < kWarps; ++i) total += warp_sums[i][threadIdx.x];
    const int index = blockIdx.z * dense.outputs + out;
    buffers.workspace[blockIdx.y * dense.output_count() + index] = total;
}

struct RowsOfHalves {
    int inputs;
    int outputs;
    int width;  ///< Of a row, in floats.

    std::vector<float> operator()(const float* weights) const {
        std::vector<float> packed(std::size_t{1} * width * inputs);
        for (int in = 0; in < inputs; ++in) {
            std::transform(weights + in * outputs, weights + (in + 1) * outputs,
                           reinterpret_cast<__half*>(&packed[std::size_t{1} * in * width]),
                           [](float w) { return __half(w); });
        }
        return packed;
    }
};

template <int kEach>
Variant skipping(std::string_view name, std::string_view summary, const DenseProblem& dense) {
    const int slices = divide_up(dense.inputs, kBlock);
    const auto run = [=](const Buffers& buffers) {
        const dim3 grid(divide_up(dense.outputs, kWarp * kEach), slices, dense.batch);
        launch(skip_zeros<kEach>, grid, kBlock, buffers.stream, dense, buffers);
        sum_parts(slices, output_maps(dense), buffers);
    };
    Variant variant{name, summary, run, slices * dense.output_count()};
    variant.has_epilogue = true;
    if (kEach == 8) {
        variant.packing =
            Packing(RowsOfHalves{dense.inputs, dense.outputs, row_floats(dense, true)});
        variant.precision = Precision::Half;
    }
    return variant;
}

Variant reduction(const DenseProblem& dense) {
    Variant variant = reduction_variant(dense);
    variant.packing = Packing(RowsByOutput{dense.inputs, dense.outputs});
    return variant;
}

void add_batched_rungs(const DenseProblem& dense, KernelVariants& variants) {
    const ConvProblem as_conv{dense.batch, dense.inputs, dense.outputs, 1, {}, {}, dense.precision};
    if (!suits_implicit_gemm(as_conv)) return;
    const int parts = parts_to_fill_gpu(as_conv);
    variants.push_back(
        {.name = "tiled GEMM",
         .summary = "Multiplies 64x64 tiles, so that a batch shares each weight read.",
         .run = [=](const Buffers& buffers) { implicit_gemm(as_conv, parts, buffers); },
         .workspace_floats = parts > 1 ? parts * dense.output_count() : 0});
    // In fp32, these need a second copy of the weights, which pays only if the items fill a tile.
    if (dense.batch <= (dense.precision == Precision::Full ? 40 : kLargestSkippingBatch)) return;
    for (Variant& variant : tile_variants(as_conv, true)) variants.push_back(std::move(variant));
}

}  // namespace

Variant reduction_variant(const DenseProblem& dense) {
    const int threads = dense.inputs <= 4 * kWarp ? kWarp : kReductionThreads;
    const auto run = [=](const Buffers& buffers) {
        with_finisher(buffers, output_maps(dense), [&]<class Finish>(const Finish& finish) {
            launch(dense.inputs <= 4 * threads ? block_per_output<1, Finish>
                                               : block_per_output<3, Finish>,
                   dense.output_count(), threads, buffers.stream, dense, buffers, finish);
        });
    };
    return {
        .name = "reduction",
        .summary = "A block for each output reads its row, coalesced, and combines with shuffles.",
        .run = run,
        .has_epilogue = true};
}

KernelVariants variants_for(const DenseProblem& dense) {
    KernelVariants variants{
        {.name = "by output",
         .summary = "One thread for each output, along its own row of weights.",
         .run = with_threads(dense.output_count(), thread_per_output<false>, dense),
         .packing = Packing(RowsByOutput{dense.inputs, dense.outputs})},
        {.name = "transposed",
         .summary = "The same over the transposed matrix, so that neighbouring threads "
                    "read neighbouring weights.",
         .run = with_threads(dense.output_count(), thread_per_output<true>, dense)}};
    const bool is_few = dense.batch <= kLargestSkippingBatch;
    if (!is_few) variants.push_back(reduction(dense));
    add_batched_rungs(dense, variants);
    if (!is_few) return variants;
    variants.push_back(reduction(dense));
    if (!dense.finite_weights || dense.inputs * dense.outputs < kFewestWeightsToSkip ||
        divide_up(dense.inputs, kBlock) > kLargestGridSide) {
        return variants;
    }
    variants.push_back(skipping<4>(
        "skip zeros", "Reads, coalesced, only the weights of inputs that are not zero.", dense));
    if (dense.precision == Precision::Half) {
        variants.push_back(
            skipping<8>("skip zeros fp16", "The same with fp16 weights: half the bytes.", dense));
    }
    return variants;
}

}  // namespace convscope::kernels::cuda
