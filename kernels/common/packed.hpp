// Small networks of bits, signs and byte weights, after the PREANN library.
//
// A layer computes f(sum of weight * input - threshold). Float inputs have float weights. Bit and
// sign inputs have byte weights, worth byte - 128: a set bit adds the weight, and a clear one adds
// nothing (bit) or subtracts it (sign).
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "kernels/common/elementwise.hpp"
#include "kernels/common/variant.hpp"

namespace convscope::kernels {

/// Bits and signs pack 32 to a word, the first in the highest bit. A float takes a word.
enum class Coding : std::uint8_t { Float, Bit, Sign };

/// The activation of a float layer. A bit or sign is instead set where sum - threshold > 0.
enum class Activation : std::uint8_t {
    Identity,
    BinaryStep,
    BipolarStep,
    Sigmoid,
    BipolarSigmoid,
    Tanh
};

constexpr int kWordBits = 32;
constexpr int kZeroByte = 128;

CONVSCOPE_SCALAR float activate(Activation activation, float x) {
    switch (activation) {
        case Activation::Identity: break;
        case Activation::BinaryStep: return x > 0 ? 1.0F : 0.0F;
        case Activation::BipolarStep: return x > 0 ? 1.0F : -1.0F;
        case Activation::Sigmoid: return logistic(x);
        case Activation::BipolarSigmoid: return 2 * logistic(x) - 1;
        case Activation::Tanh: return std::tanh(x);
    }
    return x;
}

constexpr std::uint32_t bit_of(int neuron) {
    return 0x80000000U >> neuron % kWordBits;
}

/// A genome is bytes and floats. In both, a neuron's genes lie together, in the order of its
/// sources; its last float is its threshold.
struct PackedLayer {
    int size = 0;
    Coding coding = Coding::Bit;
    Activation activation = Activation::Identity;
    unsigned sources = 0;  ///< Bit `i` is set if it sums layer `i`. An input has none.
    int first_word = 0;    ///< In the state.
    int first_byte = 0;
    int first_float = 0;
    int bytes_each = 0;
    int floats_each = 0;

    constexpr bool reads(int layer) const { return (sources >> layer & 1U) != 0; }
    constexpr int words() const {
        return coding == Coding::Float ? size : divide_up(size, kWordBits);
    }
    /// A neuron's output as a number: a float, 0 or 1 for a bit, and -1 or 1 for a sign.
    CONVSCOPE_SCALAR float value(const std::uint32_t* state, int neuron) const {
        if (coding == Coding::Float) return __builtin_bit_cast(float, state[first_word + neuron]);
        if ((state[first_word + neuron / kWordBits] & bit_of(neuron)) != 0) return 1;
        return coding == Coding::Sign ? -1 : 0;
    }
    /// `excess` is the sum less the threshold. The layer's words must start as zeros.
    CONVSCOPE_SCALAR void store(std::uint32_t* state, int neuron, float excess) const {
        if (coding == Coding::Float) {
            state[first_word + neuron] =
                __builtin_bit_cast(std::uint32_t, activate(activation, excess));
        } else if (excess > 0) {
            state[first_word + neuron / kWordBits] |= bit_of(neuron);
        }
    }
};

/// The state of a network for one case is the words of all its layers. The inputs come first, and
/// the last layer is the output.
struct PackedNetwork {
    static constexpr int kMostLayers = 8;
    static constexpr int kMostWords = 64;

    std::array<PackedLayer, kMostLayers> layers{};
    int layer_count = 0;
    int input_words = 0;
    int words = 0;
    int bytes = 0;
    int floats = 0;

    /// Returns the layer's index. Throws std::length_error past the limits above.
    int add(int size, Coding coding, std::initializer_list<int> sources = {},
            Activation activation = Activation::Identity);

    constexpr const PackedLayer& last() const { return layers[layer_count - 1]; }

    /// Scores one case. For a float output it counts the neurons that neuron `wanted` exceeds,
    /// which also rewards a class that is rising in rank. For a packed output, of at most a word,
    /// it counts the bits that match `wanted`.
    CONVSCOPE_SCALAR int score_for(const std::uint32_t* state, std::uint32_t wanted) const {
        const PackedLayer& layer = last();
        int count = 0;
        if (layer.coding == Coding::Float) {
            const float own = layer.value(state, static_cast<int>(wanted));
            for (int i = 0; i < layer.size; ++i) count += own > layer.value(state, i) ? 1 : 0;
        } else {
            for (int i = 0; i < layer.size; ++i)
                count += ((state[layer.first_word] ^ wanted) & bit_of(i)) == 0 ? 1 : 0;
        }
        return count;
    }
    constexpr int best_score() const {
        return last().size - (last().coding == Coding::Float ? 1 : 0);
    }
};

/// Each slot holds one genome.
struct GenePool {
    std::uint8_t* bytes = nullptr;
    float* floats = nullptr;
};

/// Runs `individuals` genomes on `cases` cases each.
struct Scoring {
    PackedNetwork network;
    GenePool pool;
    int individuals = 0;
    const int* slots = nullptr;
    int cases = 0;
    const std::uint32_t* inputs = nullptr;
    const std::uint32_t* answers = nullptr;
    int* scores = nullptr;            ///< Each individual's score, summed over all the cases.
    std::uint32_t* states = nullptr;  ///< If set, receives [individual][case][word].
};

/// Scores every individual in one launch. The devices agree exactly on whole numbers.
void score(DeviceKind device, const Scoring& scoring, CUstream_st* stream);

namespace cpu {
void score(const Scoring& scoring);
}  // namespace cpu

namespace cuda {
void score(const Scoring& scoring, CUstream_st* stream);
}  // namespace cuda

}  // namespace convscope::kernels
