// Transpose.
//   gather    a thread for each output, so that stores coalesce; loads may each take a line
//   by fours  where rows stay whole, 16 bytes for each thread
//   tiled     32x32 tiles turn in shared memory, so that loads coalesce too
// Resampling and concatenation have a thread for each output.
#include <algorithm>

#include "kernels/common/resample.hpp"
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

__global__ void gather_values(const __grid_constant__ StridedIndex strided, Buffers buffers) {
    await_inputs();
    const int i = thread_index();
    if (i < strided.count()) buffers.output[i] = buffers.input[strided.offset(i)];
}

__global__ void gather_runs(const __grid_constant__ FastIndex index, int count, Buffers buffers) {
    const int first = 4 * thread_index();
    const int source = index.offset(first);
    await_inputs();
    if (first < count)
        *reinterpret_cast<float4*>(buffers.output + first) =
            *reinterpret_cast<const float4*>(buffers.input + source);
}

/// A transpose as a stack of matrices. The input is contiguous down one, and the output across it.
struct Turn {
    int height;
    int width;
    int input_pitch;
    int output_pitch;
    FastIndex row_of_tile;  ///< These four take a block's number.
    FastIndex column_of_tile;
    FastIndex input_matrix;
    FastIndex output_matrix;
    int blocks;
};

Turn turn_of(const StridedIndex& strided, int down) {
    const int across = strided.rank - 1;
    std::array<StridedIndex, 4> parts;
    int output_stride = strided.count();
    int output_pitch = 0;
    for (int axis = 0; axis < strided.rank; ++axis) {
        const int size = strided.sizes[axis];
        output_stride /= size;
        const bool is_tiled = axis == down || axis == across;
        const int steps = is_tiled ? divide_up(size, kWarp) : size;
        parts[0].add_axis(steps, axis == down ? kWarp : 0);
        parts[1].add_axis(steps, axis == across ? kWarp : 0);
        parts[2].add_axis(steps, is_tiled ? 0 : strided.strides[axis]);
        parts[3].add_axis(steps, is_tiled ? 0 : output_stride);
        if (axis == down) output_pitch = output_stride;
    }
    return {strided.sizes[down], strided.sizes[across], strided.strides[across],
            output_pitch,        FastIndex(parts[0]),   FastIndex(parts[1]),
            FastIndex(parts[2]), FastIndex(parts[3]),   parts[0].count()};
}

__global__ void __launch_bounds__(kBlock)
    turn_tiles(const __grid_constant__ Turn turn, Buffers buffers) {
    constexpr int kWarps = kBlock / kWarp;
    __shared__ float tile[kWarp][kWarp + 1];
    const int lane = threadIdx.x % kWarp;
    const int top = turn.row_of_tile.offset(blockIdx.x);
    const int left = turn.column_of_tile.offset(blockIdx.x);
    const float* input = buffers.input + turn.input_matrix.offset(blockIdx.x);
    float* output = buffers.output + turn.output_matrix.offset(blockIdx.x);
    await_inputs();
#pragma unroll
    for (int i = 0; i < kWarp / kWarps; ++i) {
        const int x = threadIdx.x / kWarp + i * kWarps;
        if (left + x < turn.width && top + lane < turn.height)
            tile[x][lane] = input[(left + x) * turn.input_pitch + top + lane];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kWarp / kWarps; ++i) {
        const int y = threadIdx.x / kWarp + i * kWarps;
        if (top + y < turn.height && left + lane < turn.width)
            output[(top + y) * turn.output_pitch + left + lane] = tile[lane][y];
    }
}

struct DeviceMap {
    DeviceArray<int> starts;
    DeviceArray<Tap> taps;
};

template <class Value>
DeviceArray<Value> uploaded(const std::vector<Value>& values) {
    DeviceArray<Value> memory = allocate<Value>(values.size());
    copy(memory.get(), values.data(), values.size(), cudaStreamPerThread);
    return memory;
}

__global__ void resample_axis(Rows outputs, Divisor by_inner, Divisor by_length, int input_length,
                              const int* starts, const Tap* taps, float fill, const float* input,
                              float* output) {
    const int i = thread_index();
    const int inner = outputs.inner;
    const int line = by_inner.divide(i);
    const int outer = by_length.divide(line);
    const int j = line - outer * outputs.length;
    // The tables do not depend on the previous kernel.
    const Tap* first = taps + starts[j];
    const Tap* end = taps + starts[j + 1];
    await_inputs();
    if (i >= outputs.count()) return;
    output[i] = weighted_sum(first, end, input + outer * input_length * inner + (i - line * inner),
                             inner, fill);
}

/// The operands that one launch concatenates, passed as kernel arguments.
struct Parts {
    static constexpr int kMost = 16;

    struct {
        const float* values;
        int count;
        int length;
        int start;  ///< Within a run of the output.
    } each[kMost];
};

// Grid: values of the longest part x parts.
__global__ void join_parts(const __grid_constant__ Parts parts, int runs, int width,
                           float* output) {
    await_inputs();
    const auto& part = parts.each[blockIdx.y];
    const int i = thread_index();
    if (i >= runs * part.length) return;
    output[i / part.length * width + part.start + i % part.length] = part.values[i % part.count];
}

void join(const ConcatProblem& concat, const Buffers& buffers) {
    const auto all = static_cast<int>(concat.parts.size());
    for (int first = 0; first < all; first += Parts::kMost) {
        const int count = std::min(Parts::kMost, all - first);
        Parts parts{};
        int longest = 1;
        for (int i = 0; i < count; ++i) {
            const auto [length, runs] = concat.parts[first + i];
            parts.each[i] = {buffers.operands[first + i], runs * length, length,
                             concat.start_of(first + i)};
            longest = std::max(longest, length);
        }
        launch(join_parts, dim3(divide_up(concat.runs * longest, kBlock), count), kBlock,
               buffers.stream, parts, concat.runs, concat.width(), buffers.output);
    }
}

void take_part(const ConcatProblem& concat, Buffers buffers) {
    const StridedIndex strided{
        2, {concat.runs, concat.parts[buffers.operand].length}, {concat.width(), 1}};
    buffers.input += concat.start_of(buffers.operand);
    with_threads(strided.count(), gather_values, strided)(buffers);
}

}  // namespace

KernelVariants variants_for(const PermuteProblem& permute) {
    constexpr int kShortestTiledSide = 8;
    const StridedIndex& strided = permute.strided;
    const int count = permute.output_count();
    KernelVariants variants{{"gather", "One thread for each output finds its source.",
                             with_threads(count, gather_values, strided)}};
    if (count == 0) return variants;
    if (strided.last_stride() == 1 && strided.last_size() % 4 == 0) {
        variants.push_back({"by fours",
                            "Rows stay whole, so each thread moves four values at once.",
                            [count, index = FastIndex(strided)](const Buffers& buffers) {
                                launch(gather_runs, divide_up(count, 4 * kBlock), kBlock,
                                       buffers.stream, index, count, buffers);
                            }});
    }
    for (int down = 0; down + 1 < strided.rank; ++down) {
        if (strided.strides[down] != 1 ||
            std::min(strided.sizes[down], strided.last_size()) < kShortestTiledSide)
            continue;
        variants.push_back(
            {"tiled", "Turns 32x32 tiles in shared memory, so that loads and stores both coalesce.",
             [turn = turn_of(strided, down)](const Buffers& buffers) {
                 launch(turn_tiles, turn.blocks, kBlock, buffers.stream, turn, buffers);
             }});
    }
    return variants;
}

KernelVariants backward_variants_for(const PermuteProblem& permute) {
    return variants_for(PermuteProblem{inverse(permute.strided)});
}

KernelVariants variants_for(const ResampleProblem& resample) {
    const auto tables = std::make_shared<std::vector<DeviceMap>>();
    for (const AxisMap& map : *resample.maps) {
        tables->push_back({uploaded(map.starts), uploaded(map.taps)});
    }
    const auto run = [resample, tables](const Buffers& buffers) {
        for_each_pass(resample, buffers, [&](int pass, const float* input, float* output) {
            const AxisMap& map = (*resample.maps)[pass];
            Rows outputs = map.output();
            outputs.outer *= resample.batch;

            launch(resample_axis, divide_up(outputs.count(), kBlock), kBlock, buffers.stream,
                   outputs, Divisor(outputs.inner), Divisor(outputs.length), map.input.length,
                   (*tables)[pass].starts.get(), (*tables)[pass].taps.get(), resample.fill, input,
                   output);
        });
    };
    return {{"by axis", "Works along one axis at a time, from a table of places and weights.", run,
             workspace_for(resample)}};
}

KernelVariants backward_variants_for(const ResampleProblem& resample) {
    return variants_for(transposed(resample));
}

KernelVariants variants_for(const ConcatProblem& concat) {
    return only("copy", "Copies up to 16 parts into place in one launch.", join, concat);
}

KernelVariants backward_variants_for(const ConcatProblem& concat) {
    return only("copy", "Copies one part's runs back out.", take_part, concat);
}

}  // namespace convscope::kernels::cuda
