#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/core/document/fed_input.hpp"
#include "app/core/document/framed_picture.hpp"
#include "engine/augmentation/distortion.hpp"
#include "engine/graph/filters.hpp"
#include "engine/model/preprocessing_choices.hpp"
#include "engine/model/tasks/task_result.hpp"
#include "engine/render/pictures.hpp"
#include "engine/runtime/device/devices.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope::app {

/// Stands in for a file, for a model that takes no pictures.
constexpr std::string_view kZeros = "all zeros";

/// Stands in for a model that cannot be trained, or drawn for.
constexpr std::string_view kLenet = "lenet5";

/// The lowest confidence at which the window shows a box.
constexpr float kLeastConfidence = 0.01F;

/// What the user has done to the pass.
struct Edits {
    std::vector<Ablation> ablations;
    std::optional<kernels::Square> cover;  ///< Over the input, in the mean colour.
    std::optional<Path> pinned;            ///< Another input to compare with.

    Distortion distortion;
    WeightEdits weights;

    bool changes_the_pass() const {
        return !ablations.empty() || cover || distortion != Distortion{} || !weights.empty();
    }
    bool operator==(const Edits&) const = default;
};

/// A drawing, or a frame of a video.
struct LiveInput {
    std::string name;
    Image picture;
    bool is_blank = false;  ///< There is nothing to predict.
};

struct SceneRequest {
    std::string model;
    DeviceChoice device = DeviceChoice::Auto;
    std::optional<Path> input;  ///< By default the model's first sample.
    Edits edits;
    ModelSettings settings;
    bool is_partial = false;
    Precision precision = Precision::Full;
    std::shared_ptr<const LiveInput> live;  ///< In place of the input file.
    std::shared_ptr<const Model> trained;   ///< Its weights take the place of the model's own.
    /// A change within the scene: no file is read again, and the notice stays.
    bool is_minor = false;
    /// The model takes the place of another. If that is a checkpoint of the same network, the edits
    /// stay; and with no `settings`, `card` and the other's settings are taken over.
    bool is_arriving = false;
    ModelSettings card;
    bool insists_on_input = false;  ///< It stays even if it is another model's sample.
    int rereadings =
        0;  ///< When it goes up, the labels and other files beside the model are read again.
};

struct Sample {
    Path file;
    Image thumbnail;
};

/// A model with its gallery, shared by all the scenes that use it.
struct LoadedModel {
    Model model;
    std::vector<Sample> samples;
};

/// What a scene is compared with: the pinned input, or else the pass without the edits.
struct OtherPass {
    std::string title;
    std::shared_ptr<const Image> picture;
    std::shared_ptr<const Snapshot> snapshot;
};

/// What the user must settle before the picture can be fed.
struct PreprocessingPrompt {
    std::exception_ptr refusal;  ///< What a mode that cannot ask ends with.
    std::vector<PreprocessingChoice> choices;
};

/// All that the window shows of one input going through one model. Never changes once made.
struct Scene {
    std::shared_ptr<const LoadedModel> loaded;
    std::shared_ptr<const LoadedModel> unedited;   ///< Without the edits to its weights.
    std::shared_ptr<const LoadedModel> as_stored;  ///< Also without a training run's weights.
    ModelSettings settings;  ///< The request's, or those that were taken over.
    bool has_inherited = false;
    Path input;
    std::shared_ptr<const LiveInput> live;
    std::shared_ptr<const Image> picture;  ///< The input as the network sees it, if it is an image.
    std::shared_ptr<const Snapshot> snapshot;
    std::vector<Prediction> top;              ///< Empty unless the model gives classes.
    std::optional<std::string> output_fault;  ///< Why there are none all the same.
    /// While there is one, the pass is on stand-ins, and the window shows the prompt in its place.
    std::shared_ptr<const PreprocessingPrompt> prompt;
    std::shared_ptr<const FramedPicture> cropped;   ///< If the fit cuts some of the picture away.
    std::shared_ptr<const Picture> output_picture;  ///< If it gives maps.
    std::shared_ptr<const TaskResult> result;       ///< Null for a classifier, and after a fault.
    std::optional<PictureSize> picture_size;        ///< Before it was fitted to the input.
    std::shared_ptr<const FedInput> fed;
    std::shared_ptr<const FedInput> plain_input;  ///< Without the edits.
    std::shared_ptr<Runner> runner;               ///< For the worker's thread alone.
    Edits edits;
    std::optional<OtherPass> other;
    std::vector<float> unedited_top;  ///< For each of `top`, if the edits change the pass.

    std::string input_name() const { return live ? live->name : input.filename().string(); }
    const Model& model() const { return loaded->model; }
    const Graph& graph() const { return *loaded->model.graph; }
    DeviceKind device() const { return snapshot->plan().device; }
    const std::string& name(TensorId tensor) const { return graph().tensors[tensor].name; }
    const std::string& label(TensorId tensor) const { return graph().tensors[tensor].label(); }
    MapLayout layout(TensorId tensor) const { return graph().tensors[tensor].layout(); }
};

}  // namespace convscope::app
