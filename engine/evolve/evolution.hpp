#pragma once

#include <optional>

#include "engine/evolve/individual.hpp"
#include "engine/runtime/device/device.hpp"
#include "kernels/common/breeding.hpp"

namespace convscope {

constexpr std::array<std::string_view, 4> kCrossoverNames{"weight", "neuron", "layer", "none"};

struct EvolutionOptions {
    int population = 128;
    int seed = 1;
    kernels::Variation variation;
};

/// The population's best and mean scores, as fractions of the highest possible score.
struct Fitness {
    double best = 0;
    double mean = 0;
};

/// The best individual's results on the test cases.
struct TestResult {
    double accuracy = 0;                ///< The share of cases that are wholly right.
    std::vector<std::uint32_t> states;  ///< The network's state for each case.
};

/// A genetic algorithm. Each generation breeds as many children as there are individuals, with
/// tournament selection among three, and keeps the better half of parents and children together. A
/// seed gives the same run on every device.
class Evolution {
public:
    /// The population starts as copies of `start` if that is given, and otherwise at random.
    Evolution(std::shared_ptr<const FitnessCases> problem, kernels::DeviceKind device,
              const EvolutionOptions& options, const std::optional<Individual>& start = {});

    int generation() const { return generation_; }
    Fitness fitness() const;
    bool is_solved() const { return fitness().best == 1; }
    void vary_by(const kernels::Variation& variation) { options_.variation = variation; }

    void advance();

    Individual best() const;
    TestResult test_best() const;

private:
    struct Ranked {
        int slot = 0;
        int score = 0;
    };

    struct DeviceCases {
        int count = 0;
        std::shared_ptr<const std::uint32_t> inputs;
        std::shared_ptr<const std::uint32_t> answers;
    };

    DeviceCases on_device(const Cases& cases) const;
    std::vector<Ranked> score(const std::vector<int>& slots, const DeviceCases& cases,
                              std::uint32_t* states = nullptr) const;
    void keep_best(std::vector<Ranked> newcomers);

    std::shared_ptr<const FitnessCases> problem_;
    EvolutionOptions options_;
    std::unique_ptr<Device> device_;
    DeviceCases cases_;
    DeviceCases test_;
    std::shared_ptr<std::uint8_t> bytes_;
    std::shared_ptr<float> floats_;
    std::shared_ptr<kernels::Family> families_;
    std::shared_ptr<int> slots_;
    std::shared_ptr<int> scores_;
    std::vector<Ranked> living_;  ///< The best first.
    std::vector<int> free_slots_;
    int generation_ = 0;
};

}  // namespace convscope
