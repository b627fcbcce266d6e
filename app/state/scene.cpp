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
    const Tensor input = load_input(scene.input, model);
    if (model.takes_images()) scene.picture = fed_picture(input, model.card.preprocessing);

    const Device device = chosen_device.get();
    const auto runner = is_same_model && runner_->plan().device == device
                            ? runner_
                            : std::make_shared<Runner>(make_plan(model.graph, device));
    scene.snapshot = runner->inspect(input.values);
    scene.top =
        top_predictions(scene.snapshot->read(model.output()).values, model.card.output, top_);

    loaded_ = scene.loaded;
    model_time_ = model_time;
    runner_ = runner;
    return scene;
}

}  // namespace convscope::app
