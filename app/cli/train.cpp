#include <chrono>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/train/saving.hpp"

namespace convscope::app {
namespace {

constexpr int kStepsBetweenChecks = 64;

/// The mean of the batches' marks.
Metrics run_epoch(Trainer& trainer) {
    const int steps = trainer.steps_per_epoch();
    Metrics mean;
    for (int done = 0; done < steps;) {
        for (const Metrics& metrics : trainer.advance(kStepsBetweenChecks)) {
            mean = {mean.loss + metrics.loss / steps, mean.accuracy + metrics.accuracy / steps};
            ++done;
        }
        show_progress(1.0 * done / steps);
    }
    return mean;
}

}  // namespace

ExitStatus run_train(const Options& options) {
    using Clock = std::chrono::steady_clock;
    const Model model = load_model_aloud(options.launch);
    if (const auto obstacle = training_obstacle(model)) throw InputError(*obstacle);
    const auto split =
        std::make_shared<DataSplit>(load_split(options.target, model, options.folder_order));
    for (const std::string& cause : split->left_out) tell(cause);
    Trainer trainer(model, choose_device_aloud(options.launch), split, options.training);
    EvalResult evaluation;
    for (int epoch = 1; epoch <= options.training.epochs.value(); ++epoch) {
        const Clock::time_point start = Clock::now();
        const Metrics training = run_epoch(trainer);
        const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
        evaluation = trainer.evaluate();
        if (options.json) {
            print_json({{"epoch", epoch},
                        {"seconds", seconds},
                        {"loss", training.loss},
                        {"accuracy", training.accuracy},
                        {"test_loss", evaluation.metrics.loss},
                        {"test_accuracy", evaluation.metrics.accuracy},
                        {"skipped", split->left_out.size()}});
        } else {
            print("epoch {}: loss {:.4f}, {:.2f}% right; on the test {:.4f}, {:.2f}% ({:.2f} s)\n",
                  epoch, training.loss, 100 * training.accuracy, evaluation.metrics.loss,
                  100 * evaluation.metrics.accuracy, seconds);
        }
        static_cast<void>(std::fflush(stdout));
    }
    Model trained = trainer.model();
    trained.card.accuracy = accuracy_phrase(evaluation.metrics.accuracy, evaluation.results.size());
    save_trained(trained, options.out);
    tell_left_out(split->left_out.size());
    tell("wrote " + options.out.string());
    return ExitStatus::Fine;
}

}  // namespace convscope::app
