#include "app/views/train/train_view.hpp"

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/network/run_controls.hpp"
#include "engine/train/saving.hpp"

namespace convscope::app {

TrainView::TrainView(const ViewContext& context) : context_(context) {
    context.commands.add({.id = "train.data", .run = [this] { choose_data(); }});
    context.commands.add({.id = "train.save", .run = [this] { choose_output(); }});
    context.commands.add({.id = "train.end",
                          .run =
                              [this] {
                                  context_.safeguard.before("ending the run",
                                                            {TrainingRun::kWorkId},
                                                            [this] { run_.end(); });
                              },
                          .is_enabled = [this] { return run_.has_begun(); }});
    const auto describe = [this] {
        const TrainingReport& report = *run_.last_report();
        return fmt::format("{} · {:.1f}% right · {}", counted(report.steps, "step"),
                           100 * report.test.accuracy, report.model->card.title);
    };
    context.safeguard.watch({TrainingRun::kWorkId, "The training run",
                             "The network, as an ONNX file", [this] { return run_.is_unsaved(); },
                             describe, [this] { choose_output(); }, &run_});
}

void TrainView::choose_data() {
    const auto train_on = [this](const Path& data) {
        context_.safeguard.before("training on other data", {TrainingRun::kWorkId}, [this, data] {
            run_.data = data;
            run_.reset();
        });
    };
    context_.dialogs.choose_file(
        {"Choose the folder of MNIST's files, or of a folder for each class",
         FileRequest::Kind::OpenFileOrFolder,
         {".gz", ".csv", ".txt"},
         train_on});
}

void TrainView::choose_output() {
    const auto& report = run_.last_report();
    const Model& model = report ? *report->model : context_.document.scene()->model();
    context_.dialogs.choose_file({"Save the trained network",
                                  FileRequest::Kind::Save,
                                  {".onnx"},
                                  [this](const Path& file) { run_.save(file); },
                                  model.file.stem().string() + "-trained"});
}

std::function<void()> TrainView::playback(Playback action, bool is_shown) {
    const bool can_begin = is_shown && !training_obstacle(context_.document.scene()->model());
    if (!run_.has_begun() && !can_begin) return nullptr;
    return playback_of(run_, action, context_.safeguard, TrainingRun::kWorkId);
}

FigureWords TrainView::figure_words() const {
    return {"Training", run_.report() ? status() : "", run_.error()};
}

std::optional<Animation> TrainView::animation() {
    if (training_obstacle(context_.document.scene()->model())) return std::nullopt;
    return animation_of(run_);
}

void TrainView::save(SavedFields& /*fields*/, std::vector<SavedPart>& parts, bool /*is_shown*/) {
    const Scene& scene = *context_.document.scene();
    if (scene.unedited == scene.as_stored) return;
    parts.push_back(
        {"model", "trained.onnx",
         [loaded = scene.unedited](const Path& file) { save_trained(loaded->model, file); },
         [this, loaded = scene.unedited] { run_.note_saved(loaded->model); }});
}

template <>
ViewType describe_view<struct TrainTag>() {
    return {.id = "train",
            .heading = Heading::Training,
            .kind = ViewType::Kind::Mode,
            .title = "Train",
            .menu_label = "Train",
            .key = "G",
            .tip = "Watch a network learn",
            .shows_channel = false,
            .shows_timings = false,
            .suits = [](const Model& model) { return !training_obstacle(model); },
            .stand_in = kLenet,
            .make = make_view<TrainView>};
}

}  // namespace convscope::app
