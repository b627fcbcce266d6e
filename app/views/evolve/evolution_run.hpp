#pragma once

#include "app/core/runs/learning_curve.hpp"
#include "app/core/runs/paced_run.hpp"
#include "engine/evolve/evolution.hpp"

namespace convscope::app {

struct EvolutionReport {
    std::shared_ptr<const FitnessCases> problem;
    int generation = 0;
    Fitness fitness;
    Individual best;
    TestResult test_result;
};

/// Evolves a population in the window. It pauses by itself when the task is solved.
class EvolutionRun final : public PacedRun {
public:
    static constexpr std::string_view kWorkId = "evolution";

    using PacedRun::PacedRun;

    /// The variation takes effect at once, and the others at a reset.
    EvolutionOptions options;

    FitnessProblem task() const { return task_; }
    /// Null until the first population has been scored.
    const std::shared_ptr<const EvolutionReport>& report() const { return report_; }
    /// In percent, by generation.
    const std::vector<Point>& best_curve() const { return best_curve_; }
    const std::vector<Point>& mean_curve() const { return mean_curve_; }
    bool has_begun() const override { return state_ != nullptr; }
    bool is_unsaved() const override;

    void choose(FitnessProblem task);
    void start_from(const Individual& ancestor);
    void save(const Path& file);
    void note_saved(const Individual& individual) { saved_ = individual; }

private:
    struct State;

    void begin() override;
    Work work_for(Portion portion) override;

    FitnessProblem task_ = FitnessProblem::Xor;
    std::optional<Individual> ancestor_;
    std::shared_ptr<State> state_;
    std::shared_ptr<const EvolutionReport> report_;
    std::optional<Individual> saved_;
    std::vector<Point> best_curve_;
    std::vector<Point> mean_curve_;
};

}  // namespace convscope::app
