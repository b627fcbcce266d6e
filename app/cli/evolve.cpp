#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"

namespace convscope::app {

ExitStatus run_evolve(const Options& options) {
    const FitnessProblem task = options.task;
    const std::string_view name = kFitnessProblemNames[static_cast<int>(task)];
    const std::optional<Individual> start =
        options.ancestor ? std::optional(load_individual(*options.ancestor)) : std::nullopt;
    if (start && start->task != task) {
        throw FileError(options.ancestor.value(),
                        fmt::format("this individual is for {}, and not for {}",
                                    kFitnessProblemNames[static_cast<int>(start->task)], name));
    }
    const DeviceKind device = choose_device_aloud(options.launch);
    const std::vector<Path>& data = options.launch.inputs;
    const auto problem = std::make_shared<const FitnessCases>(
        make_fitness_cases(task, device, data.empty() ? Path(kSampleDigits) : data.front()));
    for (const std::string& cause : problem->left_out) tell(cause);
    tell_left_out(problem->left_out.size());

    Evolution evolution(problem, device, options.evolution, start);
    const int last = options.generations.value_or(task == FitnessProblem::Digits ? 300 : 10'000);
    while (evolution.generation() < last && !evolution.is_solved()) {
        evolution.advance();
        show_progress(1.0 * evolution.generation() / last);
    }
    show_progress(1);
    if (!options.out.empty()) save_individual(evolution.best(), options.out);

    const double fitness = evolution.fitness().best;
    const double accuracy = evolution.test_best().accuracy;
    if (options.json) {
        print_json({{"task", name},
                    {"generations", evolution.generation()},
                    {"fitness", fitness},
                    {"solved", evolution.is_solved()},
                    {"test_count", problem->test.count()},
                    {"test_accuracy", accuracy}});
    } else if (task == FitnessProblem::Digits) {
        print(
            "digits after {} generations: a fitness of {:.2f}%, and {:.2f}% of {} test digits "
            "right\n",
            evolution.generation(), 100 * fitness, 100 * accuracy, problem->test.count());
    } else {
        const int bits = problem->full_score(problem->cases);
        print("{} is {} after {} generations: {:.0f} of {} bits are right\n", name,
              evolution.is_solved() ? "solved" : "not solved", evolution.generation(),
              fitness * bits, bits);
    }
    return ExitStatus::Fine;
}

}  // namespace convscope::app
