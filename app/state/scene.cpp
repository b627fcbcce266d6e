#include "app/state/scene.hpp"

#include <algorithm>
#include <future>

#include "engine/base/assets.hpp"
#include "engine/image/codec.hpp"
#include "engine/image/transform.hpp"
#include "engine/model/input.hpp"

namespace convscope::app {
namespace {

constexpr int kThumbnailSide = 112;

std::shared_ptr<const LoadedModel> load_with_samples(const std::string& name) {
    LoadedModel loaded{load_model(name)};
    if (loaded.model.takes_images()) {
        for (const Path& file : samples_for(loaded.model)) {
            loaded.samples.push_back(
                {file, cover(read_image(file), kThumbnailSide, kThumbnailSide)});
        }
    }
    return std::make_shared<LoadedModel>(std::move(loaded));
}

bool is_sample_of(const LoadedModel& loaded, const Path& file) {
    return std::ranges::count(loaded.samples, file, &Sample::file) > 0;
}

std::optional<Image> picture_of(const Tensor& input, const Model& model) {
    if (!model.takes_images()) return std::nullopt;
    return fed_picture(input, model.card.preprocessing);
}

std::shared_ptr<const Tensor> covered(const Tensor& input, const Model& model,
                                      const kernels::Square& square) {
    const MapLayout layout = model.input().layout();
    auto result = std::make_shared<Tensor>(Tensor::with_shape(input.shape));
    kernels::cpu::occlude({1, layout.channels, layout.height, layout.width}, input.values.data(),
                          &square, result->values.data());
    return result;
}

}  // namespace

Scene SceneLoader::load(const SceneRequest& request) {
    // Starting CUDA takes about as long as loading ZFNet, so the two overlap.
    auto chosen_device = std::async(loaded_ ? std::launch::deferred : std::launch::async,
                                    choose_device, request.device);
    std::error_code ignored;
    const auto model_time = std::filesystem::last_write_time(model_file(request.model), ignored);
    const bool is_same_model =
        loaded_ && loaded_->model.name == request.model && model_time == model_time_;
    Scene scene{.loaded = is_same_model ? loaded_ : load_with_samples(request.model)};
    const Model& model = scene.model();

    // A sample photo gives way to a sample digit when the model changes; the user's own file stays.
    const bool keeps_input = request.input && (is_sample_of(*scene.loaded, *request.input) ||
                                               !loaded_ || !is_sample_of(*loaded_, *request.input));
    scene.input = keeps_input ? *request.input : first_sample_for(model);

    const Device device = chosen_device.get();
    const bool is_same_runner = is_same_model && runner_->plan().device == device;
    const auto runner =
        is_same_runner ? runner_ : std::make_shared<Runner>(make_plan(model.graph, device));
    if (is_same_model) scene.edits = request.edits;
    // The model's file may have changed since they were made.
    std::erase_if(scene.edits.ablations, [&](const Ablation& ablation) {
        return ablation.tensor >= scene.graph().tensor_count() ||
               ablation.channel >= scene.layout(ablation.tensor).channels;
    });
    const PlainPass plain = run_plain(scene.input, model, *runner,
                                      is_same_runner && request.reuses_passes ? &plain_ : nullptr);
    const PlainPass pinned = scene.edits.pinned ? run_plain(*scene.edits.pinned, model, *runner,
                                                            is_same_runner ? &pinned_ : nullptr)
                                                : PlainPass{};
    scene.fed = plain.input;
    scene.snapshot = plain.snapshot;
    apply_edits(scene, *runner);
    if (pinned.snapshot)
        scene.other = {pinned.file.filename(), picture_of(*pinned.input, model), pinned.snapshot};

    loaded_ = scene.loaded;
    model_time_ = model_time;
    runner_ = runner;
    plain_ = plain;
    pinned_ = pinned;
    return scene;
}

SceneLoader::PlainPass SceneLoader::run_plain(const Path& file, const Model& model, Runner& runner,
                                              const PlainPass* earlier) {
    if (earlier && earlier->file == file) return *earlier;
    const auto input = std::make_shared<const Tensor>(load_input(file, model));
    return {file, input, runner.inspect(input->values)};
}

/// `scene` comes with the plain pass.
void SceneLoader::apply_edits(Scene& scene, Runner& runner) const {
    const Model& model = scene.model();
    if (scene.edits.changes_the_pass()) {
        scene.other = {"Original", picture_of(*scene.fed, model), scene.snapshot};
        if (scene.edits.cover) scene.fed = covered(*scene.fed, model, *scene.edits.cover);
        scene.snapshot = runner.inspect(scene.fed->values, scene.edits.ablations);
    }
    scene.picture = picture_of(scene.snapshot->read(Graph::kInput), model);
    scene.top =
        top_predictions(scene.snapshot->read(model.output()).values, model.card.output, top_);
    if (!scene.other) return;
    const Floats unedited = scene.other->snapshot->read(model.output()).values;
    for (const Prediction& prediction : scene.top) {
        scene.unedited_top.push_back(confidence_in(unedited, model.card.output, prediction.index));
    }
}

}  // namespace convscope::app
