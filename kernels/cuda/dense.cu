// Dense layers.
//   naive       a thread for each output; coalesced, but far too few loads are in flight
//   tiled GEMM  a 1x1 convolution whose pixels are the batch; each weight is read once for 64 items
//   skip zeros  for a few items the time goes on reading weights: blocks share out rows as well as
//               columns, load 16 bytes a thread, and never read the row of an input that is zero
// Backward, a warp takes one row of weights, and uses it for up to eight items.
#include "kernels/cuda/common.cuh"
#include "kernels/cuda/implicit_gemm.hpp"
#include "kernels/cuda/ladders.hpp"

namespace convscope::kernels::cuda {
namespace {

constexpr int kWarps = kBlock / kWarp;
constexpr int kBlockColumns = kWarp * 4;
constexpr int kLoadsInFlight = 8;
constexpr int kLargestSkippingBatch = 4;

__global__ void dense_naive(DenseProblem dense, Buffers buffers) {
    const int index = thread_index();
    if (index >= dense.output_count()) return;
    const int out = index % dense.outputs;
    const float* input = buffers.input + index / dense.outputs * dense.inputs;
    float sum = buffers.bias[out];
    for (int in = 0; in < dense.inputs; ++in) {
        sum += input[in] * buffers.weights[in * dense.outputs + out];
    }
    store_sum(buffers, index, sum);
}

// Grid: tiles of 128 outputs x slices of 256 inputs x items. A warp takes 32 of the inputs.
__global__ void __launch_bounds__(kBlock) dense_skip_zeros(DenseProblem dense, Buffers buffers) {
    __shared__ float active_values[kWarps][kWarp];
    __shared__ int active_rows[kWarps][kWarp];
    __shared__ __align__(16) float warp_sums[kWarps][kBlockColumns];
    const int warp = threadIdx.x / kWarp;
    const int lane = threadIdx.x % kWarp;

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
    const int column = blockIdx.x * kBlockColumns + lane * 4;
    float4 sum = {};
    for (int first = 0; first < active; first += kLoadsInFlight) {
        float4 weights[kLoadsInFlight] = {};
#pragma unroll
        for (int i = 0; i < kLoadsInFlight; ++i) {
            if (first + i >= active) continue;
            const float* start = buffers.weights + active_rows[warp][first + i] * dense.outputs;
            weights[i] = load_four<true>(start, column, dense.outputs);
        }
#pragma unroll
        for (int i = 0; i < kLoadsInFlight; ++i) {
            const float factor = first + i < active ? active_values[warp][first + i] : 0.0F;
            sum.x += factor * weights[i].x;
            sum.y += factor * weights[i].y;
            sum.z += factor * weights[i].z;
            sum.w += factor * weights[i].w;
        }
    }
    reinterpret_cast<float4*>(warp_sums[warp])[lane] = sum;
    __syncthreads();

    const int out = blockIdx.x * kBlockColumns + threadIdx.x;
    if (threadIdx.x >= kBlockColumns || out >= dense.outputs) return;
    float total = 0.0F;
#pragma unroll
    for (int i = 0; i < kWarps; ++i) total += warp_sums[i][threadIdx.x];
    const int index = blockIdx.z * dense.outputs + out;
    if (gridDim.y == 1) {
        store_sum(buffers, index, total + buffers.bias[out]);
    } else {
        buffers.workspace[blockIdx.y * dense.output_count() + index] = total;
    }
}

void multiply_non_zero(const DenseProblem& dense, int slices, const Buffers& buffers) {
    const dim3 grid(divide_up(dense.outputs, kBlockColumns), slices, dense.batch);
    launch(dense_skip_zeros, grid, kBlock, buffers.stream, dense, buffers);
    if (slices > 1) sum_parts(slices, dense.output_count(), dense.outputs, 1, buffers);
}

template <int kItems>
__global__ void __launch_bounds__(kBlock) carry_rows_back(DenseProblem dense, Buffers buffers) {
    const int row = blockIdx.x * kWarps + threadIdx.x / kWarp;
    if (row >= dense.inputs) return;
    const int lane = threadIdx.x % kWarp;
    for (int first = blockIdx.y * kItems; first < dense.batch; first += gridDim.y * kItems) {
        float sums[kItems] = {};
#pragma unroll 4
        for (int column = lane * 4; column < dense.outputs; column += kBlockColumns) {
            const float4 w =
                load_four<true>(buffers.weights + row * dense.outputs, column, dense.outputs);
#pragma unroll
            for (int i = 0; i < kItems; ++i) {
                const float* gradient =
                    buffers.input + min(first + i, dense.batch - 1) * dense.outputs;
                const float4 g = load_four(gradient, column, dense.outputs);
                sums[i] += w.x * g.x + w.y * g.y + w.z * g.z + w.w * g.w;
            }
        }
#pragma unroll
        for (int i = 0; i < kItems; ++i) {
            const float sum = reduce_warp(sums[i], Sum{});
            if (lane == 0 && first + i < dense.batch)
                buffers.output[(first + i) * dense.inputs + row] = sum;
        }
    }
}

template <int kItems>
void carry_back(const DenseProblem& dense, const Buffers& buffers) {
    const dim3 grid(divide_up(dense.inputs, kWarps),
                    min(divide_up(dense.batch, kItems), kLargestGridSide));
    launch(carry_rows_back<kItems>, grid, kBlock, buffers.stream, dense, buffers);
}

}  // namespace

Ladder ladder(const DenseProblem& dense) {
    Ladder rungs{{.name = "naive",
                  .summary = "One thread for each output value.",
                  .run = with_threads(dense.output_count(), dense_naive, dense)}};

    const ConvProblem as_conv{dense.batch, dense.inputs, dense.outputs, 1, {}, {}};
    if (suits_implicit_gemm(as_conv)) {
        const int parts = parts_to_fill_gpu(as_conv);
        rungs.push_back(
            {.name = "tiled GEMM",
             .summary = "Multiplies 64x64 tiles, so that a batch shares each weight read.",
             .run = [=](const Buffers& buffers) { implicit_gemm(as_conv, parts, buffers); },
             .workspace_floats = parts > 1 ? parts * dense.output_count() : 0});
    }

    const int slices = divide_up(dense.inputs, kBlock);
    if (dense.finite_weights && dense.batch <= kLargestSkippingBatch &&
        slices <= kLargestGridSide) {
        rungs.push_back(
            {.name = "skip zeros",
             .summary = "Reads, coalesced, only the weights of inputs that are not zero.",
             .run = [=](const Buffers& buffers) { multiply_non_zero(dense, slices, buffers); },
             .workspace_floats = slices * dense.output_count()});
    }
    return rungs;
}

Ladder backward_ladder(const DenseProblem& dense) {
    const auto carry = dense.batch == 1 ? carry_back<1> : carry_back<8>;
    return {{.name = "warp per row",
             .summary = "A warp reads one input's weights, coalesced, and reduces with shuffles.",
             .run = [=](const Buffers& buffers) { carry(dense, buffers); }}};
}

}  // namespace convscope::kernels::cuda
