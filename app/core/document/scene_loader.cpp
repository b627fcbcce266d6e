#include "app/core/document/scene_loader.hpp"

#include <algorithm>
#include <future>
#include <tuple>

#include "engine/base/errors.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/image/transform.hpp"
#include "engine/model/card/card.hpp"
#include "engine/model/checkpoints.hpp"
#include "engine/model/edited_weights.hpp"
#include "engine/model/held_inputs.hpp"
#include "engine/model/input.hpp"
#include "engine/render/output_picture.hpp"

namespace convscope::app {
namespace {

constexpr int kThumbnailSide = 112;
// In bytes, of which as many stay pinned on the host and taken on the GPU.
constexpr std::size_t kLargestForGpu = 80 << 20;

std::shared_ptr<const LoadedModel> with_samples(Model model) {
    LoadedModel loaded{std::move(model)};
    if (loaded.model.takes_images()) {
        for (const Path& file : samples_for(loaded.model)) {
            loaded.samples.push_back(
                {file, cover(read_image(file), kThumbnailSide, kThumbnailSide)});
        }
    }
    return std::make_shared<LoadedModel>(std::move(loaded));
}

bool is_sample_of(const LoadedModel& loaded, const Path& file) {
    return file == kZeros || std::ranges::count(loaded.samples, file, &Sample::file) > 0;
}

bool have_same_tensors(const Graph& one, const Graph& other) {
    return std::ranges::equal(one.tensors, other.tensors, {}, &TensorDesc::shape,
                              &TensorDesc::shape);
}

/// The model's file may have changed since the edits were made.
Edits fitting(Edits edits, const Model& model) {
    const Graph& graph = *model.graph;
    std::erase_if(edits.ablations, [&](const Ablation& ablation) {
        return ablation.tensor >= graph.tensor_count() ||
               ablation.channel >= graph.tensors[ablation.tensor].layout().channels;
    });
    std::erase_if(edits.weights, [&](const auto& edit) { return !has_weight(graph, edit.first); });
    if (!model.takes_images()) edits.distortion = {};
    return edits;
}

}  // namespace

SceneLoader::Source SceneLoader::source_of(const SceneRequest& request) const {
    Source source{
        .name = request.model, .size = request.settings.size, .is_partial = request.is_partial};
    std::error_code ignored;
    // What is loaded can do without its file, until that is asked for again.
    const bool has_gone = loaded_ && source_.name == request.model &&
                          request.rereadings == rereadings_ &&
                          !std::filesystem::exists(loaded_->model.file, ignored);
    if (has_gone) {
        source.times = source_.times;
    } else {
        const Path file = locate_model(request.model);
        for (const Path& part : {file, card_file_of(file)})
            source.times.push_back(std::filesystem::last_write_time(part, ignored));
    }
    // A tensor is fed as it is, so it gives its size to a model that leaves that open.
    const bool is_settled =
        loaded_ && source_.name == request.model && !loaded_->model.has_open_size;
    if (is_settled) source.example = source_.example;
    if (!is_settled && request.input) source.example = tensor_shape_in(*request.input);
    if (request.input && is_npz(*request.input)) {
        source.arrays = request.input;
        source.times.push_back(std::filesystem::last_write_time(*request.input, ignored));
    }
    return source;
}

std::shared_ptr<const LoadedModel> SceneLoader::model_for(const SceneRequest& request,
                                                          const Source& source) const {
    // A held picture is prepared as the settings say.
    const bool holds_others = loaded_ && !loaded_->model.held.empty() &&
                              (request.settings != settings_ || request.rereadings != rereadings_);
    if (!loaded_ || source != source_ || request.settings.weights != settings_.weights ||
        holds_others) {
        const ImportOptions options =
            source.arrays
                ? options_for_example(*source.arrays, request.is_partial)
                : ImportOptions{.input_shape = source.example, .is_partial = request.is_partial};
        return with_samples(load_model(request.model, request.settings, options));
    }
    return request.settings == settings_ && request.rereadings == rereadings_
               ? loaded_
               : with_samples(with_settings(loaded_->model, request.settings));
}

/// A sample photo gives way to a sample digit when the model changes; the user's own file stays.
Path SceneLoader::input_for(const SceneRequest& request, const LoadedModel& loaded) const {
    const bool takes_images = loaded.model.takes_images();
    if (request.input && *request.input != kZeros) {
        const Path& file = *request.input;
        const bool is_left_over = loaded_ && file == plain_.file && &loaded != loaded_.get();
        const bool was_sample = loaded_ && is_sample_of(*loaded_, file);
        const bool suits = takes_images
                               ? is_sample_of(loaded, file) || !was_sample
                               : !is_left_over || tensor_shape_in(file).has_value() || is_npz(file);
        if (suits || request.insists_on_input) return file;
    }
    return takes_images ? first_sample_for(loaded.model) : kZeros;
}

bool SceneLoader::inherit(SceneRequest& request, Source& source,
                          std::shared_ptr<const LoadedModel>& next) const {
    const Model& before = loaded_->model;
    const ModelSettings kept =
        request.card.over(inherited_settings(before, settings_, next->model));
    request.settings = kept;
    const Source resized = source_of(request);
    Model model =
        resized == source ? with_settings(next->model, kept) : model_for(request, resized)->model;
    request.settings = kept.over(inherited_labels(before, settings_, model));
    if (request.settings != kept) model = with_settings(std::move(model), request.settings);
    source = resized;
    next = with_samples(std::move(model));
    return request.settings != request.card;
}

Scene SceneLoader::load(SceneRequest request) {
    // An earlier request for the same model may have been answered meanwhile.
    if (request.is_arriving && loaded_ && request.model == source_.name) {
        std::tie(request.settings, request.edits) = std::tie(settings_, edits_);
        request.is_arriving = false;
    }
    // Starting CUDA takes about as long as loading ZFNet, so the two overlap.
    auto chosen_device = std::async(loaded_ ? std::launch::deferred : std::launch::async,
                                    choose_device, request.device);
    const bool reads_nothing = request.is_minor && loaded_ && request.model == source_.name &&
                               request.settings == settings_;
    Source source = reads_nothing ? source_ : source_of(request);
    Scene scene{.as_stored = model_for(request, source)};
    const bool is_same_network =
        loaded_ && (loaded_->model.graph == scene.as_stored->model.graph ||
                    is_same_architecture(*loaded_->model.graph, *scene.as_stored->model.graph));
    if (request.is_arriving && is_same_network && request.settings == ModelSettings{})
        scene.has_inherited = inherit(request, source, scene.as_stored);
    scene.settings = request.settings;
    scene.loaded = scene.unedited = as_trained(scene.as_stored, request.trained.get());
    const Model& model = scene.model();
    scene.input = input_for(request, *scene.as_stored);
    if (model.takes_images()) scene.live = request.live;

    const DeviceKind device = chosen_device.get();
    const Precision precision = device == DeviceKind::Cuda ? request.precision : Precision::Full;
    scene.runner = plain_.network.second;
    if (!scene.runner ||
        std::tie(scene.runner->plan().graph, scene.runner->plan().device,
                 scene.runner->plan().precision) != std::tie(model.graph, device, precision)) {
        scene.runner =
            std::make_shared<Runner>(make_plan(model.graph, device, {.precision = precision}));
    }
    if (is_same_network) scene.edits = fitting(request.edits, model);
    const Network unedited(scene.loaded, scene.runner);
    const Network network = with_weights(unedited, scene.edits.weights);
    std::tie(scene.loaded, scene.runner) = network;
    if (distorter_ && distorter_->first != network) distorter_.reset();
    // Only a minor request may assume that the input's file is unchanged.
    const PlainPass plain =
        run_plain({unedited, scene.input, scene.live}, request.is_minor ? plain_ : PlainPass{});
    const PlainPass pinned =
        scene.edits.pinned ? run_plain({network, *scene.edits.pinned}, pinned_) : PlainPass{};
    scene.prompt = plain.prompt ? plain.prompt : pinned.prompt;
    scene.cropped = plain.cropped;
    scene.picture_size = plain.picture_size;
    scene.fed = scene.plain_input = plain.input;
    scene.snapshot = plain.snapshot;
    scene.picture = plain.input->picture();
    apply_edits(scene);
    decode_output(scene);
    if (pinned.snapshot)
        scene.other = {pinned.file.filename(), pinned.input->picture(), pinned.snapshot};

    loaded_ = scene.as_stored;
    source_ = source;
    settings_ = request.settings;
    edits_ = scene.edits;
    rereadings_ = request.rereadings;
    plain_ = plain;
    pinned_ = pinned;
    return scene;
}

std::shared_ptr<const LoadedModel> SceneLoader::as_trained(
    const std::shared_ptr<const LoadedModel>& stored, const Model* trained) const {
    const Model& own = stored->model;
    if (!trained || trained->file != own.file || !have_same_tensors(*trained->graph, *own.graph))
        return stored;
    const std::shared_ptr<const LoadedModel>& shown = plain_.network.first;
    if (stored == loaded_ && shown->model.graph == trained->graph) return shown;
    auto loaded = std::make_shared<LoadedModel>(*stored);
    Model& model = loaded->model;
    model.graph = trained->graph;
    model.source = trained->source;
    model.stored_layers = trained->stored_layers;
    model.fingerprint = trained->fingerprint;
    model.card.title += " (your run)";
    model.card.training_data = trained->card.training_data;
    model.card.accuracy = trained->card.accuracy;
    model.card.preprocessing = trained->card.preprocessing;
    model.card.labels = trained->card.labels;
    model.unstated = trained->unstated;
    return loaded;
}

SceneLoader::Network SceneLoader::with_weights(const Network& plain, const WeightEdits& weights) {
    if (weights.empty()) {
        edited_ = {};
        return plain;
    }
    if (edited_.plain == plain && edited_.weights == weights) return edited_.network;
    const auto loaded = std::make_shared<LoadedModel>(*plain.first);
    loaded->model = with_edited_weights(std::move(loaded->model), weights);
    const Plan& plan = plain.second->plan();
    const auto runner = std::make_shared<Runner>(
        make_plan(loaded->model.graph, plan.device, {.precision = plan.precision}));
    edited_ = {plain, weights, {loaded, runner}};
    return edited_.network;
}

SceneLoader::PlainPass SceneLoader::run_plain(PlainPass pass, const PlainPass& earlier) {
    if (std::tie(earlier.network, earlier.file, earlier.live) ==
        std::tie(pass.network, pass.file, pass.live))
        return earlier;
    const Model& model = pass.network.first->model;
    Runner& runner = *pass.network.second;
    if (pass.live) {
        pass.run(pass.live->picture, model, runner);
    } else if (pass.file == kZeros) {
        pass.run(zeros_for(model), model, runner);
    } else {
        pass.run_file(model, runner);
    }
    return pass;
}

void SceneLoader::PlainPass::run_file(const Model& model, Runner& runner) try {
    std::visit([&](auto&& read) { run(std::forward<decltype(read)>(read), model, runner); },
               read_input(file, model));
} catch (const UnstatedRange& refusal) {
    run(zeros_for(model), model, runner);
    prompt = std::make_shared<PreprocessingPrompt>(
        std::current_exception(), range_choices_for(model, file, refusal.found(), runner));
}

void SceneLoader::PlainPass::run(Tensor values, const Model& model, Runner& runner) {
    input = std::make_shared<FedInput>(std::move(values), model);
    snapshot = runner.inspect(input->tensor().values);
}

void SceneLoader::PlainPass::run(const Image& decoded, const Model& model, Runner& runner) {
    const Preprocessing& steps = model.card.preprocessing;
    const MapLayout layout = model.input().layout();
    if (lacks_preprocessing(model, decoded)) {
        const Path name = live ? Path(live->name) : file;
        prompt = std::make_shared<PreprocessingPrompt>(
            std::make_exception_ptr(UnstatedPreprocessing({model, name, decoded})),
            choices_for(model, decoded, runner));
    }
    picture_size = {decoded.width, decoded.height};
    cropped = framed_if_cropped(decoded, steps.framing, model.input_size());
    const std::optional<Region> region = region_fed(decoded, steps.framing, model.input_size());
    if (!region || runner.plan().device != DeviceKind::Cuda ||
        decoded.samples.size() > kLargestForGpu)
        return run(preprocess(decoded, steps, layout.as_picture()), model, runner);
    Runner::PicturePass pass = runner.inspect(PictureFeed(decoded, *region, steps, layout));
    input = std::make_shared<FedInput>(std::move(pass.fitted), steps);
    snapshot = std::move(pass.snapshot);
}

/// `scene` comes with the plain pass.
void SceneLoader::apply_edits(Scene& scene) {
    Runner& runner = *scene.runner;
    const Model& model = scene.model();
    if (scene.edits.changes_the_pass()) {
        scene.other = {"Original", scene.picture, scene.snapshot};
        const auto feed = [&](Tensor input) {
            scene.fed = std::make_shared<FedInput>(std::move(input), model);
        };
        if (scene.edits.distortion != Distortion{}) {
            if (!distorter_)
                distorter_.emplace(Network(scene.loaded, scene.runner),
                                   Distorter(model, runner.plan().device));
            feed(distorter_->second.apply(scene.fed->tensor(), scene.edits.distortion));
        }
        if (scene.edits.cover) feed(covered(scene.fed->tensor(), model, *scene.edits.cover));
        scene.snapshot = runner.inspect(scene.fed->tensor().values, scene.edits.ablations);
        // The input's own channels may have been switched off.
        scene.picture = scene.edits.ablations.empty()
                            ? scene.fed->picture()
                            : FedInput(scene.snapshot->read(Graph::kInput), model).picture();
    }
}

void SceneLoader::decode_output(Scene& scene) const {
    const Model& model = scene.model();
    const Floats output = scene.snapshot->read(model.output()).values;
    const bool is_blank = scene.live && scene.live->is_blank;
    if (model.gives_classes() && !is_blank && !scene.prompt) {
        scene.output_fault = output_fault(output, model);
        if (!scene.output_fault) scene.top = top_predictions(output, model, top_);
    }
    if (model.task != Task::Classify && !scene.prompt) {
        try {
            scene.result = std::make_shared<TaskResult>(
                decode(model, scene.fed->tensor(), reader_of(*scene.snapshot), kLeastConfidence));
        } catch (const InputError& fault) {
            scene.output_fault = fault.what();
        }
    }
    if (const MapLayout layout = scene.layout(model.output());
        !layout.is_vector() && layout.depth == 1 && !layout.is_signal && model.left_out.empty() &&
        !model.detector && model.task != Task::Embed &&
        !model.graph->tensors[model.output()].tokens && !model.ends_in_tail()) {
        scene.output_picture = std::make_shared<Picture>(
            output_picture(output, layout, model.card.preprocessing.order));
    }
    if (!scene.other || scene.top.empty()) return;
    const Floats unedited = scene.other->snapshot->read(model.output()).values;
    for (const Prediction& prediction : scene.top) {
        scene.unedited_top.push_back(confidence_in(unedited, model, prediction.index));
    }
}

}  // namespace convscope::app
