#include "engine/evolve/evolution.hpp"

#include "engine/data/data_split.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

class Evolving : public OnDevice {
protected:
    static Evolution evolved(Task task, int generations, const Path& digits = kSampleDigits,
                             DeviceKind device = GetParam()) {
        Evolution evolution(
            std::make_shared<Challenge>(make_challenge(task, DeviceKind::Cpu, digits)), device, {});
        while (evolution.generation() < generations && !evolution.is_solved()) evolution.advance();
        return evolution;
    }
};

TEST_P(Evolving, SolvesTheLogicTasksAsTheCpuDoes) {
    for (const Task task : {Task::And, Task::Or, Task::Xor}) {
        const Evolution evolution = evolved(task, 10'000);
        const std::vector<std::uint32_t> states = evolution.show_best().states;
        const std::size_t words = states.size() / 16;
        for (std::size_t first = 0; first < states.size(); first += words) {
            const std::uint32_t a = states[first];
            const std::uint32_t b = states[first + 1];
            ASSERT_EQ((a >> 28) | (b >> 30), first / words);
            EXPECT_EQ(states[first + words - 1], task == Task::And  ? a & b
                                                 : task == Task::Or ? a | b
                                                                    : a ^ b);
        }
        EXPECT_EQ(evolution.best(), evolved(task, 10'000, {}, DeviceKind::Cpu).best());
    }
}

TEST_P(Evolving, AHeadOnTheSampleDigitsReaches97PercentOnMnist) {
    const Evolution evolution = evolved(Task::Digits, 300);
    EXPECT_GE(evolution.show_best().accuracy, 0.97);
    SKIP_IF_ABSENT(outside_data("mnist"));
    const Evolution on_mnist(std::make_shared<Challenge>(
                                 make_challenge(Task::Digits, GetParam(), outside_data("mnist"))),
                             GetParam(), {}, evolution.best());
    EXPECT_GE(on_mnist.show_best().accuracy, 0.97);
}

TEST_P(Evolving, TheBestIndividualIsSavedAndLoaded) {
    const Scratch scratch;
    const Individual best = evolved(Task::Xor, 20).best();
    save_individual(best, scratch / "best.json");
    EXPECT_EQ(load_individual(scratch / "best.json"), best);
    EXPECT_THAT([&] { load_individual(scratch.write("next.json", R"({"format": 2})")); },
                refuses_with("next.json"));
}

INSTANTIATE_ON(Evolving, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
