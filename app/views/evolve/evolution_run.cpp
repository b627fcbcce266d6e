#include "app/views/evolve/evolution_run.hpp"

#include <utility>

#include "engine/data/data_split.hpp"

namespace convscope::app {

/// Touched only on the worker's thread.
struct EvolutionRun::State {
    FitnessProblem task;
    DeviceKind device;
    std::optional<Individual> ancestor;
    std::shared_ptr<const FitnessCases> problem;
    std::optional<Evolution> evolution;
};

void EvolutionRun::choose(FitnessProblem task) {
    task_ = task;
    reset();
}

void EvolutionRun::start_from(const Individual& ancestor) {
    choose(ancestor_.emplace(ancestor).task);
}

bool EvolutionRun::is_unsaved() const {
    return report_ && report_->generation > 0 && report_->best != saved_;
}

void EvolutionRun::save(const Path& file) {
    if (!report_) return;
    document().save(
        file, [file, best = report_->best] { save_individual(best, file); },
        [this, best = report_->best] { note_saved(best); });
}

void EvolutionRun::begin() {
    state_ = std::make_shared<State>(task_, document().scene()->device(),
                                     std::exchange(ancestor_, std::nullopt));
    report_.reset();
    best_curve_.clear();
    mean_curve_.clear();
}

PacedRun::Work EvolutionRun::work_for(Portion portion) {
    using Clock = std::chrono::steady_clock;
    return [this, portion, state = state_,
            now = options](const auto& /*is_dropped*/) -> Document::Reply {
        if (!state->evolution) {
            state->problem = std::make_shared<FitnessCases>(
                make_fitness_cases(state->task, state->device, kSampleDigits));
            state->evolution.emplace(state->problem, state->device, now, state->ancestor);
        }
        Evolution& evolution = state->evolution.value();
        evolution.vary_by(now.variation);
        std::vector<std::pair<int, Fitness>> history{{evolution.generation(), evolution.fitness()}};
        const Clock::time_point end = Clock::now() + portion.time;
        for (int i = 0; i < portion.steps && !evolution.is_solved() && Clock::now() < end; ++i) {
            evolution.advance();
            history.emplace_back(evolution.generation(), evolution.fitness());
        }
        const auto report = std::make_shared<const EvolutionReport>(
            state->problem, evolution.generation(), evolution.fitness(), evolution.best(),
            evolution.test_best());
        return [this, report, history] {
            for (const auto& [generation, fitness] : history) {
                extend_curve(best_curve_, generation, 100 * fitness.best);
                extend_curve(mean_curve_, generation, 100 * fitness.mean);
            }
            report_ = report;
            if (report->fitness.best == 1) halt();
        };
    };
}

}  // namespace convscope::app
