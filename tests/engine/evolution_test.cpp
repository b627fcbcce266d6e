#include "engine/evolve/evolution.hpp"

#include "engine/data/data_split.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

class Evolving : public OnDevice {
protected:
    static Evolution evolved(FitnessProblem task, int generations,
                             const Path& digits = kSampleDigits, DeviceKind device = GetParam()) {
        Evolution evolution(
            std::make_shared<FitnessCases>(make_fitness_cases(task, DeviceKind::Cpu, digits)),
            device, {});
        while (evolution.generation() < generations && !evolution.is_solved()) evolution.advance();
        return evolution;
    }
};

TEST_P(Evolving, SolvesTheLogicTasksAsTheCpuDoes) {
    for (const FitnessProblem task :
         {FitnessProblem::And, FitnessProblem::Or, FitnessProblem::Xor}) {
        const Evolution evolution = evolved(task, 10'000);
        const std::vector<std::uint32_t> states = evolution.test_best().states;
        const std::size_t words = states.size() / 16;
        for (std::size_t first = 0; first < states.size(); first += words) {
            const std::uint32_t a = states[first];
            const std::uint32_t b = states[first + 1];
            ASSERT_EQ((a >> 28) | (b >> 30), first / words);
            EXPECT_EQ(states[first + words - 1], task == FitnessProblem::And  ? a & b
                                                 : task == FitnessProblem::Or ? a | b
                                                                              : a ^ b);
        }
        EXPECT_EQ(evolution.best(), evolved(task, 10'000, {}, DeviceKind::Cpu).best());
    }
}

TEST_P(Evolving, AHeadOnTheSampleDigitsReaches97PercentOnMnist) {
    const Evolution evolution = evolved(FitnessProblem::Digits, 300);
    EXPECT_GE(evolution.test_best().accuracy, 0.97);
    SKIP_IF_ABSENT(outside_data("mnist"));
    const Evolution on_mnist(std::make_shared<FitnessCases>(make_fitness_cases(
                                 FitnessProblem::Digits, GetParam(), outside_data("mnist"))),
                             GetParam(), {}, evolution.best());
    EXPECT_GE(on_mnist.test_best().accuracy, 0.97);
}

TEST_P(Evolving, TheBestIndividualIsSavedAndLoaded) {
    const Scratch scratch;
    const Individual best = evolved(FitnessProblem::Xor, 20).best();
    save_individual(best, scratch / "best.json");
    EXPECT_EQ(load_individual(scratch / "best.json"), best);
    EXPECT_THAT([&] { load_individual(scratch.write("next.json", R"({"format": 2})")); },
                refuses_with("next.json"));
}

INSTANTIATE_ON(Evolving, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
