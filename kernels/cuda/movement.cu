// Transpose, resampling and concatenation: a thread for each output, so that stores coalesce.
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

__global__ void resample_axis(Rows outputs, int input_length, const int* starts, const Tap* taps,
                              float fill, const float* input, float* output) {
    await_inputs();
    const int i = thread_index();
    if (i >= outputs.count()) return;
    const int inner = outputs.inner;
    const int j = i / inner % outputs.length;
    const float* row = input + i / inner / outputs.length * input_length * inner + i % inner;
    output[i] = weighted_sum(taps + starts[j], taps + starts[j + 1], row, inner, fill);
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
    return {{"gather", "One thread for each output finds its source.",
             with_threads(permute.output_count(), gather_values, permute.strided)}};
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
                   outputs, map.input.length, (*tables)[pass].starts.get(),
                   (*tables)[pass].taps.get(), resample.fill, input, output);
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
