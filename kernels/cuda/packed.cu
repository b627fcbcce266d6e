// Scoring a population: a block for each individual, and a thread for each case, which works on the
// packed words as they are. All of a warp's lanes read the same weight at once.
#include "kernels/common/packed.hpp"
#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kMostThreads = 1024;

__device__ int sum_packed(const PackedLayer& source, const std::uint32_t* state,
                          const std::uint8_t* bytes) {
    const int if_clear = source.coding == Coding::Sign ? -1 : 0;
    int sum = 0;
    for (int first = 0; first < source.size; first += kWordBits) {
        std::uint32_t word = state[source.first_word + first / kWordBits];
        for (int in = first; in < min(first + kWordBits, source.size); ++in, word <<= 1)
            sum += (bytes[in] - kZeroByte) * (word >> (kWordBits - 1) ? 1 : if_clear);
    }
    return sum;
}

__device__ void run_network(const PackedNetwork& network, const std::uint8_t* bytes,
                            const float* floats, std::uint32_t* state) {
    for (int index = 0; index < network.layer_count; ++index) {
        const PackedLayer& layer = network.layers[index];
        for (int neuron = 0; neuron < layer.size && layer.sources != 0; ++neuron) {
            float sum = 0.0F;
            for (int i = 0; i < index; ++i) {
                if (!layer.reads(i)) continue;
                const PackedLayer& source = network.layers[i];
                if (source.coding == Coding::Float) {
                    for (int in = 0; in < source.size; ++in)
                        sum += *floats++ * source.value(state, in);
                } else {
                    sum += sum_packed(source, state, bytes);
                    bytes += source.size;
                }
            }
            layer.store(state, neuron, sum - *floats++);
        }
    }
}

__global__ void __launch_bounds__(kMostThreads)
    score_individuals(const __grid_constant__ Scoring scoring) {
    await_inputs();
    const PackedNetwork& network = scoring.network;
    const int slot = scoring.slots[blockIdx.x];
    int score = 0;
    for (int item = threadIdx.x; item < scoring.cases; item += blockDim.x) {
        std::uint32_t state[PackedNetwork::kMostWords];
        for (int i = 0; i < network.words; ++i)
            state[i] = i < network.input_words ? scoring.inputs[item * network.input_words + i] : 0;
        run_network(network, scoring.pool.bytes + slot * network.bytes,
                    scoring.pool.floats + slot * network.floats, state);
        score += network.score_for(state, scoring.answers[item]);
        for (int i = 0; i < network.words && scoring.states; ++i)
            scoring.states[(blockIdx.x * scoring.cases + item) * network.words + i] = state[i];
    }
    score = reduce_block(score, Sum{});
    if (threadIdx.x == 0) scoring.scores[blockIdx.x] = score;
}

}  // namespace

void score(const Scoring& scoring, CUstream_st* stream) {
    const int threads = min(divide_up(scoring.cases, kWarp) * kWarp, kMostThreads);
    launch(score_individuals, scoring.individuals, threads, stream, scoring);
}

}  // namespace convscope::kernels::cuda
