#include <algorithm>
#include <bit>
#include <numeric>

#include "engine/runtime/device/device.hpp"
#include "kernels/common/breeding.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using namespace kernels;
using Words = std::vector<std::uint32_t>;
using Bytes = std::vector<std::uint8_t>;

class Packed : public OnDevice {
protected:
    struct Pool {
        Bytes bytes;
        std::vector<float> floats;
    };

    /// [individual][case][word]
    static Words states_of(const PackedNetwork& network, const Pool& pool, const Words& inputs) {
        const auto queue = make_device(GetParam());
        const int individuals = static_cast<int>(pool.floats.size()) / network.floats;
        const int cases = static_cast<int>(inputs.size()) / network.input_words;
        std::vector<int> order(individuals);
        std::iota(order.begin(), order.end(), 0);
        const auto bytes = copy(*queue, pool.bytes);
        const auto floats = copy(*queue, pool.floats);
        const auto slots = copy(*queue, order);
        const auto given = copy(*queue, inputs);
        const auto answers = queue->allocate<std::uint32_t>(cases);
        const auto scores = queue->allocate<int>(individuals);
        const auto states = queue->allocate<std::uint32_t>(individuals * cases * network.words);
        score(GetParam(),
              {network,
               {bytes.get(), floats.get()},
               individuals,
               slots.get(),
               cases,
               given.get(),
               answers.get(),
               scores.get(),
               states.get()},
              queue->stream());
        return queue->read(states.get(), individuals * cases * network.words);
    }

    /// Slots 0 and 1 are the parents, with all genes at 100 and at 200 (floats at 1 and 2).
    static Pool children_of(const PackedNetwork& network, const Variation& variation,
                            DeviceKind device = GetParam()) {
        const auto queue = make_device(device);
        Pool pool{Bytes(4 * network.bytes, 200), std::vector<float>(4 * network.floats, 2)};
        std::fill_n(pool.bytes.begin(), network.bytes, 100);
        std::fill_n(pool.floats.begin(), network.floats, 1);
        const auto bytes = copy(*queue, pool.bytes);
        const auto floats = copy(*queue, pool.floats);
        const auto family = copy(*queue, std::vector<Family>{{{0, 1}, {2, 3}}});
        queue->run_each(
            Breed{network, {bytes.get(), floats.get()}, variation, {}, 1, family.get()});
        return {queue->read(bytes.get() + 2 * network.bytes, 2 * network.bytes),
                queue->read(floats.get() + 2 * network.floats, 2 * network.floats)};
    }

    template <class Value>
    static std::shared_ptr<Value> copy(const Device& device, const std::vector<Value>& values) {
        const auto memory = device.allocate<Value>(values.size() + 1);
        device.write(memory.get(), values);
        return memory;
    }
};

/// 45 bits and 33 signs feed 37 signs, which feed 3 floats.
Words state_by_definition(Words state, const std::uint8_t* gene, const float* threshold) {
    state.resize(9);
    const auto sum_over = [&](int word, int count, int if_clear) {
        int sum = 0;
        for (int i = 0; i < count; ++i) {
            const bool is_set = (state[word + i / 32] >> (31 - i % 32) & 1U) != 0;
            sum += (*gene++ - 128) * (is_set ? 1 : if_clear);
        }
        return sum;
    };
    for (int neuron = 0; neuron < 37; ++neuron) {
        const int of_bits = sum_over(0, 45, 0);
        if (of_bits + sum_over(2, 33, -1) - *threshold++ > 0)
            state[4 + neuron / 32] |= 1U << (31 - neuron % 32);
    }
    for (int neuron = 0; neuron < 3; ++neuron)
        state[6 + neuron] = std::bit_cast<std::uint32_t>(sum_over(4, 37, -1) - *threshold++);
    return state;
}

TEST_P(Packed, BitsAndSignsSumAsDefined) {
    constexpr int kIndividuals = 5;
    constexpr int kCases = 300;
    PackedNetwork network;
    const int bits = network.add(45, Coding::Bit);
    const int signs = network.add(33, Coding::Sign);
    network.add(3, Coding::Float, {network.add(37, Coding::Sign, {bits, signs})});
    std::mt19937 random(1);  // NOLINT(*-random-generator-seed,cert-*): the test must repeat.
    Pool pool{Bytes(kIndividuals * (37 * 78 + 3 * 37)), std::vector<float>(kIndividuals * 40)};
    for (std::uint8_t& byte : pool.bytes) byte = random();
    for (float& threshold : pool.floats) threshold = static_cast<float>(random() % 200) - 100;
    Words inputs(kCases * 4);
    for (int i = 0; i < std::ssize(inputs); ++i)
        inputs[i] = random() & std::array{~0U, ~0U << 19, ~0U, ~0U << 31}[i % 4];

    Words expected;
    for (int one = 0; one < kIndividuals; ++one) {
        for (int item = 0; item < kCases; ++item) {
            const Words state =
                state_by_definition({&inputs[item * 4], &inputs[item * 4] + 4},
                                    &pool.bytes[one * network.bytes], &pool.floats[one * 40]);
            expected.insert(expected.end(), state.begin(), state.end());
        }
    }
    EXPECT_TRUE(states_of(network, pool, inputs) == expected);
}

TEST_P(Packed, FloatLayersHaveAllSixActivations) {
    // 2 * 0.5 + -1 * 1.25 - 0.25 = -0.5
    constexpr std::array kExpected{-0.5F, 0.0F, -1.0F, 0.37754067F, -0.24491866F, -0.46211716F};
    for (std::size_t i = 0; i < kExpected.size(); ++i) {
        PackedNetwork network;
        network.add(1, Coding::Float, {network.add(2, Coding::Float)}, static_cast<Activation>(i));
        const Words state =
            states_of(network, {{}, {0.5F, 1.25F, 0.25F}},
                      {std::bit_cast<std::uint32_t>(2.0F), std::bit_cast<std::uint32_t>(-1.0F)});
        EXPECT_NEAR(std::bit_cast<float>(state.back()), kExpected[i], 1e-6) << i;
    }
}

TEST_P(Packed, CrossoverSwapsWeightsNeuronsOrLayersBetweenTheChildren) {
    PackedNetwork network;
    network.add(30, Coding::Bit, {network.add(20, Coding::Bit)});
    for (const auto& [crossover, run] : {std::pair(Crossover::Weight, 1),
                                         {Crossover::Neuron, 20},
                                         {Crossover::Layer, 600},
                                         {Crossover::None, 600}}) {
        const Bytes genes = children_of(network, {crossover, 0, 0, 0}).bytes;
        int changes = 0;
        for (int i = 0; i < 600; ++i) {
            ASSERT_EQ(genes[i] + genes[600 + i], 300);
            ASSERT_EQ(genes[i], genes[i - i % run]);
            changes += i > 0 && genes[i] != genes[i - 1] ? 1 : 0;
        }
        EXPECT_NEAR(changes, 300.0 / run, 60.0 / std::sqrt(run)) << run;
    }
}

TEST_P(Packed, MutationClampsBytesAndResetZeroesGenesTheSameOnEveryDevice) {
    PackedNetwork network;
    network.add(30, Coding::Bit, {network.add(20, Coding::Bit)});
    const Pool mutated = children_of(network, {Crossover::None, 0.5F, 80, 0});
    const auto first = std::span(mutated.bytes).first(600);
    const auto second = std::span(mutated.bytes).last(600);
    EXPECT_NEAR(std::ranges::count(first, 100), 300, 50);
    EXPECT_GE(std::ranges::min(first), 20);
    EXPECT_LE(std::ranges::max(first), 180);
    EXPECT_GE(std::ranges::min(second), 120);
    EXPECT_GT(std::ranges::count(second, 255), 25);

    const Pool zeroed = children_of(network, {Crossover::None, 0, 0, 1});
    EXPECT_EQ(zeroed.bytes, Bytes(1200, 128));
    EXPECT_EQ(zeroed.floats, std::vector<float>(60, 0));

    const Variation all{Crossover::Weight, 0.3F, 30, 0.1F};
    EXPECT_EQ(children_of(network, all).bytes, children_of(network, all, DeviceKind::Cpu).bytes);
    EXPECT_EQ(children_of(network, all).floats, children_of(network, all, DeviceKind::Cpu).floats);
}

INSTANTIATE_ON(Packed, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
