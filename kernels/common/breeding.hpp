// Crossover, mutation and reset of packed networks, for run_each.
#pragma once

#include "kernels/common/packed.hpp"
#include "kernels/common/random.hpp"

namespace convscope::kernels {

/// What one bit of the crossover's mask stands for.
enum class Crossover : std::uint8_t { Weight, Neuron, Layer, None };

struct Variation {
    Crossover crossover = Crossover::Weight;
    float mutation = 0.03F;  ///< The share of genes that get a random amount added.
    int reach = 30;          ///< The largest such amount.
    float reset = 0.001F;    ///< The share of genes that are set to zero.
};

/// The gene pool slots of two parents and two children. No child's slot may be a parent's.
struct Family {
    std::array<int, 2> parents;
    std::array<int, 2> children;
};

/// Breeds the children. Each index of run_each is one neuron of one family.
struct Breed {
    /// The unit of mutation for float weights. It is a power of two, so that no device rounds.
    static constexpr float kFloatStep = 1.0F / 64;

    PackedNetwork network;
    GenePool pool;
    Variation variation;
    Random random;
    int family_count;
    const Family* families;

    CONVSCOPE_SCALAR int neurons() const {
        int sum = 0;
        for (int i = 0; i < network.layer_count; ++i)
            sum += network.layers[i].sources != 0 ? network.layers[i].size : 0;
        return sum;
    }
    CONVSCOPE_SCALAR int count() const { return family_count * neurons(); }

    CONVSCOPE_SCALAR static std::uint8_t moved(std::uint8_t gene, int amount, float /*step*/) {
        return static_cast<std::uint8_t>(clip(static_cast<float>(gene + amount), 0, 255));
    }
    CONVSCOPE_SCALAR static float moved(float gene, int amount, float step) {
        return gene + static_cast<float>(amount) * step;
    }

    template <class Gene>
    struct Genes {
        Gene* first;  ///< In slot 0.
        int slot_stride;
        int count;
        Gene zero;
        float step;
    };

    template <class Gene>
    CONVSCOPE_SCALAR void pass_on(const Genes<Gene>& genes, const Family& family, int swap,
                                  Random& dice) const {
        for (int i = 0; i < genes.count; ++i) {
            if (variation.crossover == Crossover::Weight) swap = dice.below(2);
            for (int child = 0; child < 2; ++child) {
                Gene gene = genes.first[family.parents[child ^ swap] * genes.slot_stride + i];
                const float luck = dice.share();
                if (luck < variation.reset) {
                    gene = genes.zero;
                } else if (luck < variation.reset + variation.mutation) {
                    gene = moved(gene, dice.within(variation.reach), genes.step);
                }
                genes.first[family.children[child] * genes.slot_stride + i] = gene;
            }
        }
    }

    CONVSCOPE_SCALAR void operator()(int index) const {
        const int family_size = neurons();
        if (family_size == 0) return;
        const int family = index / family_size;
        int neuron = index % family_size;
        int place = 0;
        for (; network.layers[place].sources == 0 || neuron >= network.layers[place].size; ++place)
            neuron -= network.layers[place].sources != 0 ? network.layers[place].size : 0;
        const PackedLayer& layer = network.layers[place];

        Random of_layer = random.branch(family).branch(place);
        Random dice = of_layer.branch(neuron);
        int swap = 0;
        if (variation.crossover == Crossover::Layer) swap = of_layer.below(2);
        if (variation.crossover == Crossover::Neuron) swap = dice.below(2);
        pass_on<std::uint8_t>({pool.bytes + layer.first_byte + neuron * layer.bytes_each,
                               network.bytes, layer.bytes_each, kZeroByte, 1},
                              families[family], swap, dice);
        pass_on<float>(
            {pool.floats + layer.first_float + neuron * layer.floats_each, network.floats,
             layer.floats_each, 0, layer.floats_each > 1 ? kFloatStep : 1},
            families[family], swap, dice);
    }
};

}  // namespace convscope::kernels
