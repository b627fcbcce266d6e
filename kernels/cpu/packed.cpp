// Scoring a population. A tile of cases is unpacked once, a case to each lane, and then serves
// every individual. Whole numbers below 2^24 are exact in a float.
#include "kernels/common/packed.hpp"

#include <algorithm>
#include <vector>

#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

constexpr int kTile = 64;
using Lanes = std::array<float, kTile>;

CONVSCOPE_VECTORISED void add_products(const float* weights, const Lanes* inputs, int count,
                                       Lanes& sums) {
    Lanes held = sums;
    for (int in = 0; in < count; ++in) {
#pragma omp simd
        for (int lane = 0; lane < kTile; ++lane) held[lane] += weights[in] * inputs[in][lane];
    }
    sums = held;
}

class Tile {
public:
    Tile(const Scoring& scoring, int first)
        : scoring_(scoring),
          network_(scoring.network),
          first_(first),
          cases_(std::min(kTile, scoring.cases - first)),
          states_(cases_ * network_.words) {
        for (int lane = 0; lane < cases_; ++lane) {
            std::copy_n(scoring.inputs + (first + lane) * network_.input_words,
                        network_.input_words, state(lane));
        }
        for (int i = 0; i < network_.layer_count; ++i) {
            if (network_.layers[i].sources == 0) unpack(i);
        }
    }

    int marks_of(int individual) {
        for (int i = 0; i < network_.layer_count; ++i) {
            if (network_.layers[i].sources == 0) continue;
            run_layer(network_.layers[i], scoring_.slots[individual]);
            if (i + 1 < network_.layer_count) unpack(i);
        }
        if (scoring_.states) {
            std::ranges::copy(
                states_, scoring_.states + (individual * scoring_.cases + first_) * network_.words);
        }
        int score = 0;
        for (int lane = 0; lane < cases_; ++lane)
            score += network_.score_for(state(lane), scoring_.answers[first_ + lane]);
        return score;
    }

private:
    std::uint32_t* state(int lane) { return &states_[lane * network_.words]; }

    void unpack(int index) {
        const PackedLayer& layer = network_.layers[index];
        values_[index].resize(layer.size);
        for (int neuron = 0; neuron < layer.size; ++neuron) {
            for (int lane = 0; lane < cases_; ++lane)
                values_[index][neuron][lane] = layer.value(state(lane), neuron);
        }
    }

    void run_layer(const PackedLayer layer, int slot) {
        const std::uint8_t* bytes = scoring_.pool.bytes + slot * network_.bytes + layer.first_byte;
        const float* floats = scoring_.pool.floats + slot * network_.floats + layer.first_float;
        widened_.resize(layer.size * layer.bytes_each);
        std::transform(bytes, bytes + widened_.size(), widened_.begin(),
                       [](int byte) { return byte - kZeroByte; });
        const float* byte_weights = widened_.data();
        for (int lane = 0; lane < cases_; ++lane)
            std::fill_n(state(lane) + layer.first_word, layer.words(), 0);
        for (int neuron = 0; neuron < layer.size; ++neuron) {
            Lanes sums{};
            for (int i = 0; i < network_.layer_count; ++i) {
                if (!layer.reads(i)) continue;
                const PackedLayer& source = network_.layers[i];
                const float*& weights = source.coding == Coding::Float ? floats : byte_weights;
                add_products(weights, values_[i].data(), source.size, sums);
                weights += source.size;
            }
            const float threshold = *floats++;
            for (int lane = 0; lane < cases_; ++lane)
                layer.store(state(lane), neuron, sums[lane] - threshold);
        }
    }

    const Scoring& scoring_;
    const PackedNetwork network_;
    int first_;
    int cases_;
    std::vector<std::uint32_t> states_;
    std::array<std::vector<Lanes>, PackedNetwork::kMostLayers> values_;
    std::vector<float> widened_;
};

}  // namespace

void score(const Scoring& scoring) {
    const int individuals = scoring.individuals;
    int* scores = scoring.scores;
    std::fill_n(scores, individuals, 0);
#pragma omp parallel for schedule(dynamic) \
    reduction(+ : scores[ : individuals]) if (scoring.cases > kTile)
    for (int first = 0; first < scoring.cases; first += kTile) {
        Tile tile(scoring, first);
        for (int i = 0; i < individuals; ++i) scores[i] += tile.marks_of(i);
    }
}

}  // namespace convscope::kernels::cpu
