#pragma once

#include "app/core/runs/learning_curve.hpp"
#include "app/core/runs/paced_run.hpp"
#include "engine/train/trainer.hpp"

namespace convscope::app {

struct Mistake {
    Image picture;
    int label = 0;
    int predicted = 0;
};

/// The network after some steps.
struct TrainingReport {
    int steps = 0;
    int steps_per_epoch = 1;
    int examples = 0;
    int tested = 0;
    Metrics test;
    std::vector<double> confusion;  ///< Counts, as [label][guess]. Empty if there are many classes.
    std::vector<Mistake> mistakes;  ///< The worst first.
    std::shared_ptr<const Model> model;
    Model gradients;  ///< The model, with the last step's gradients in place of its weights.
    Model learned;    ///< Likewise, with how far each weight has moved from its random start.
};

struct LearningCurves {
    std::vector<Point> loss;  ///< By step.
    std::vector<Point> accuracy;
};

/// Trains the window's model from random weights, and has the window show it as it learns.
class TrainingRun final : public PacedRun {
public:
    static constexpr std::string_view kWorkId = "training";

    using PacedRun::PacedRun;

    /// The rate takes effect at once, and the others at a reset.
    TrainingOptions options;
    Path data = kSampleDigits;

    /// Null unless the run is of the model on show.
    std::shared_ptr<const TrainingReport> report() const { return has_begun() ? report_ : nullptr; }
    const std::shared_ptr<const TrainingReport>& last_report() const { return report_; }
    const LearningCurves& on_training() const { return on_training_; }
    const LearningCurves& on_test() const { return on_test_; }
    bool has_begun() const override;
    bool is_unsaved() const override;

    /// At its usual rate. A run, even of another model, does not outlast the change.
    void use_optimiser(Optimiser optimiser);
    /// Ends the run, and shows the weights of the model's file again.
    void end();
    /// Pauses, and sends no more weights to the window until it is started again.
    void set_aside() {
        if (is_running() || is_working()) {
            is_aside_ = true;
            pause();
        }
    }
    /// Has the window show the run's weights again.
    void show();
    void save(const Path& file);
    void note_saved(const Model& model) { saved_ = model.fingerprint; }
    /// Pauses if the window has gone on to another model.
    void follow_scene();

private:
    struct State;

    void begin() override;
    Work work_for(Portion portion) override;
    void take(const std::shared_ptr<const TrainingReport>& report,
              std::span<const Metrics> batches);

    std::shared_ptr<State> state_;
    std::shared_ptr<const TrainingReport> report_;
    LearningCurves on_training_;
    LearningCurves on_test_;
    std::optional<std::uint64_t> saved_;  ///< The fingerprint of the weights.
    bool is_aside_ = false;
};

}  // namespace convscope::app
