#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/predictions.hpp"
#include "engine/run/devices.hpp"
#include "engine/run/runner.hpp"

namespace convscope::app {

struct Picture;

/// What the user has done to the pass.
struct Edits {
    std::vector<Ablation> ablations;
    std::optional<kernels::Square> cover;  ///< Over the input, in the mean colour.
    std::optional<Path> pinned;            ///< Another input to compare with.

    bool changes_the_pass() const { return !ablations.empty() || cover; }
};

struct SceneRequest {
    std::string model;
    DeviceChoice device = DeviceChoice::Auto;
    std::optional<Path> input;  ///< By default the model's first sample.
    Edits edits;
    ModelSettings settings;
    bool is_partial = false;
    Precision precision = Precision::Full;
    std::shared_ptr<const Image> decoded;  ///< The input's pixels, if they need not be read.
    bool reuses_passes = false;  ///< Only the edits changed, so the files need not be read again.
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
    std::optional<Image> picture;
    std::shared_ptr<const Snapshot> snapshot;
};

/// All that the window shows of one input going through one model. Never changes once made.
struct Scene {
    std::shared_ptr<const LoadedModel> loaded;
    Path input;
    std::optional<Image> picture;  ///< The input as the network sees it, if it is an image.
    std::shared_ptr<const Snapshot> snapshot;
    std::vector<Prediction> top;                    ///< Empty unless the model gives classes.
    std::shared_ptr<const Picture> output_picture;  ///< If it gives maps.
    std::shared_ptr<const Tensor> fed;
    std::shared_ptr<const Tensor> plain_input;  ///< Without the edits.
    std::shared_ptr<Runner> runner;             ///< For the worker's thread alone.
    Edits edits;
    std::optional<OtherPass> other;
    std::vector<float> unedited_top;  ///< For each of `top`, if the edits change the pass.

    const Model& model() const { return loaded->model; }
    const Graph& graph() const { return *loaded->model.graph; }
    Device device() const { return snapshot->plan().device; }
    const std::string& name(TensorId tensor) const { return graph().tensors[tensor].name; }
    MapLayout layout(TensorId tensor) const { return graph().tensors[tensor].layout(); }
};

/// Makes scenes on the worker's thread, and keeps the model and runner of the last one that worked.
class SceneLoader {
public:
    explicit SceneLoader(int top) : top_(top) {}

    Scene load(const SceneRequest& request);

private:
    struct PlainPass {
        Path file;
        std::shared_ptr<const Tensor> input;
        std::shared_ptr<const Snapshot> snapshot;
    };

    /// What the loaded model depends on.
    struct Source {
        std::string name;
        std::vector<std::filesystem::file_time_type>
            times;  ///< Of the model and the card beside it.
        std::optional<PictureSize> size;
        std::optional<Shape> example;
        bool is_partial = false;

        bool operator==(const Source&) const = default;
    };

    Source source_of(const SceneRequest& request) const;
    std::shared_ptr<const LoadedModel> model_for(const SceneRequest& request,
                                                 const Source& source) const;
    Path input_for(const SceneRequest& request, const LoadedModel& loaded) const;
    static PlainPass run_plain(const Path& file, const Model& model, Runner& runner,
                               const PlainPass* earlier, const Image* decoded = nullptr);
    void apply_edits(Scene& scene, Runner& runner) const;

    int top_;
    PlainPass plain_;
    PlainPass pinned_;
    std::shared_ptr<const LoadedModel> loaded_;
    Source source_;
    ModelSettings settings_;
    std::shared_ptr<Runner> runner_;
};

}  // namespace convscope::app
