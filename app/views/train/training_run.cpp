#include "app/views/train/training_run.hpp"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "engine/train/saving.hpp"

namespace convscope::app {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kTestedWhileRunning = 1000;
constexpr int kMostConfusedClasses = 32;
constexpr std::size_t kMostMistakes = 24;
constexpr int kStepsBetweenClocks = 4;

/// Each layer's weights less those of `start`.
LayerParameters changes_since(const Graph& start, const Graph& now, LayerParameters layers) {
    for (auto& [tensor, parameters] : layers) {
        parameters = *parameters_of(now.producer(tensor)->op);
        Tensor moved = *parameters.weights;
        const Floats& before = parameters_of(start.producer(tensor)->op)->weights->values;
        std::ranges::transform(moved.values, before, moved.values.begin(), std::minus{});
        parameters.weights = std::make_shared<const Tensor>(std::move(moved));
    }
    return layers;
}

std::vector<Metrics> take_steps(Trainer& trainer, int most, const kernels::Interrupt& is_due) {
    std::vector<Metrics> batches;
    do {
        const int left = most - static_cast<int>(batches.size());
        const std::vector<Metrics> more =
            trainer.advance(std::min(left, kStepsBetweenClocks), is_due);
        batches.insert(batches.end(), more.begin(), more.end());
    } while (std::ssize(batches) < most && !is_due());
    return batches;
}

TrainingReport report_of(Trainer& trainer, const Graph& start, int most_tested) {
    const Examples& test = trainer.split().test;
    const EvalResult evaluation = trainer.evaluate(most_tested);
    Model model = trainer.model();
    model.card.accuracy = accuracy_phrase(evaluation.metrics.accuracy, evaluation.results.size());
    TrainingReport report{trainer.steps_done(), trainer.steps_per_epoch(),
                          trainer.split().training.count(),
                          static_cast<int>(evaluation.results.size()), evaluation.metrics};
    const int classes = model.class_count();
    if (classes <= kMostConfusedClasses) report.confusion.resize(classes * classes);
    std::vector<int> wrong;
    for (int i = 0; i < report.tested; ++i) {
        if (!report.confusion.empty())
            ++report.confusion[test.labels[i] * classes + evaluation.results[i].predicted];
        if (evaluation.results[i].predicted != test.labels[i]) wrong.push_back(i);
    }
    std::ranges::stable_sort(wrong, std::greater{},
                             [&](int i) { return evaluation.results[i].loss; });
    wrong.resize(std::min(wrong.size(), kMostMistakes));
    for (const int i : wrong)
        report.mistakes.push_back({fed_picture(test.item(i), model.card.preprocessing),
                                   test.labels[i], evaluation.results[i].predicted});
    const LayerParameters gradients = trainer.gradients();
    report.gradients = report.learned = model;
    report.gradients.graph = with_parameters(*model.graph, gradients);
    report.learned.graph =
        with_parameters(*model.graph, changes_since(start, *model.graph, gradients));
    report.model = std::make_shared<Model>(std::move(model));
    return report;
}

}  // namespace

/// The first four never change; the rest is touched only on the worker's thread.
struct TrainingRun::State {
    std::shared_ptr<const LoadedModel> loaded;
    DeviceKind device;
    Path data;
    TrainingOptions options;
    std::optional<Trainer> trainer;
    std::shared_ptr<const Graph> start;  ///< With the random weights.
};

bool TrainingRun::has_begun() const {
    return state_ && state_->loaded->model.name == document().scene()->model().name;
}

bool TrainingRun::is_unsaved() const {
    return report_ && report_->steps > 0 && report_->model->fingerprint != saved_;
}

void TrainingRun::begin() {
    if (!has_begun()) document().forget_trained();
    const Scene& scene = *document().scene();
    state_ = std::make_shared<State>(scene.as_stored, scene.device(), data, options);
    report_.reset();
    on_training_ = on_test_ = {};
}

PacedRun::Work TrainingRun::work_for(Portion portion) {
    if (portion.steps > 0 || !report_) is_aside_ = false;
    return [this, &document = document(), portion, state = state_, rate = options.first_rate(),
            batches = std::make_shared<std::vector<Metrics>>()](
               const kernels::Interrupt& is_dropped) -> Document::Reply {
        const Model& model = state->loaded->model;
        if (!state->trainer) {
            if (const auto obstacle = training_obstacle(model)) throw InputError(*obstacle);
            const auto split = std::make_shared<DataSplit>(
                load_split(state->data, model, std::nullopt, is_dropped));
            state->trainer.emplace(model, state->device, split, state->options);
            if (!split->left_out.empty()) {
                const Notice notice{fmt::format("Pictures left out: {}. {}", split->left_out.size(),
                                                split->left_out.front()),
                                    true};
                document.scheduler().send([&document, notice] { document.post(notice); });
            }
            state->start = state->trainer->model().graph;
        }
        Trainer& trainer = state->trainer.value();
        trainer.set_rate(rate);
        const kernels::Interrupt is_due = [end = Clock::now() + portion.time] {
            return Clock::now() >= end;
        };
        // A slow step or test takes many slices, so that the window is served between them.
        if (portion.steps > 0 && batches->empty()) {
            *batches = take_steps(trainer, portion.steps, is_due);
            if (batches->empty() && portion.pause.stop_requested()) return [] {};
            return nullptr;
        }
        const int most = portion.is_last ? trainer.split().test.count() : kTestedWhileRunning;
        if (!trainer.run_validation(most, is_due)) return nullptr;
        return [this, batches,
                report = std::make_shared<const TrainingReport>(
                    report_of(trainer, *state->start, most))] { take(report, *batches); };
    };
}

void TrainingRun::take(const std::shared_ptr<const TrainingReport>& report,
                       std::span<const Metrics> batches) {
    const auto extend = [&](LearningCurves& curves, const Metrics& metrics) {
        extend_curve(curves.loss, report->steps, metrics.loss);
        extend_curve(curves.accuracy, report->steps, 100 * metrics.accuracy);
    };
    Metrics mean;
    for (const Metrics& metrics : batches) {
        mean.loss += metrics.loss / static_cast<double>(batches.size());
        mean.accuracy += metrics.accuracy / static_cast<double>(batches.size());
    }
    if (!batches.empty()) extend(on_training_, mean);
    extend(on_test_, report->test);
    report_ = report;
    if (!is_aside_) document().use_trained(report->model);
}

void TrainingRun::use_optimiser(Optimiser optimiser) {
    options.optimiser = optimiser;
    options.rate.reset();
    has_begun() ? reset() : end();
}

void TrainingRun::end() {
    halt();
    state_.reset();
    report_.reset();
    document().forget_trained();
}

void TrainingRun::show() {
    is_aside_ = false;
    if (report_) document().use_trained(report_->model);
}

void TrainingRun::save(const Path& file) {
    if (!report_) return;
    const std::shared_ptr<const Model> model = report_->model;
    document().save(
        file, [file, model] { save_trained(*model, file); }, [this, model] { note_saved(*model); });
}

void TrainingRun::follow_scene() {
    if (is_running() && !has_begun()) pause();
}

}  // namespace convscope::app
