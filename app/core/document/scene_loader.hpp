#pragma once

#include "app/core/document/scene.hpp"

namespace convscope::app {

/// Makes scenes on the worker's thread, and keeps the model and runner of the last one that worked.
class SceneLoader {
public:
    explicit SceneLoader(int top) : top_(top) {}

    Scene load(SceneRequest request);

private:
    /// A model's weights on one device, at one precision.
    using Network = std::pair<std::shared_ptr<const LoadedModel>, std::shared_ptr<Runner>>;

    /// A pass with no edits. The first three fields are all that it depends on.
    struct PlainPass {
        Network network;
        Path file;
        std::shared_ptr<const LiveInput> live;
        std::shared_ptr<const FedInput> input;
        std::shared_ptr<const Snapshot> snapshot;
        std::shared_ptr<const PreprocessingPrompt> prompt;
        std::shared_ptr<const FramedPicture> cropped;
        std::optional<PictureSize> picture_size;

        void run_file(const Model& model, Runner& runner);
        void run(Tensor values, const Model& model, Runner& runner);
        void run(const Image& decoded, const Model& model, Runner& runner);
    };

    /// What the loaded model depends on.
    struct Source {
        std::string name;
        std::vector<std::filesystem::file_time_type>
            times;  ///< Of the model and the card beside it.
        std::optional<PictureSize> size;
        std::optional<Shape> example;
        std::optional<Path> arrays;  ///< An .npz input, which has the held inputs too.
        bool is_partial = false;

        bool operator==(const Source&) const = default;
    };

    Source source_of(const SceneRequest& request) const;
    std::shared_ptr<const LoadedModel> model_for(const SceneRequest& request,
                                                 const Source& source) const;
    /// Changes `request` to what it has become. Returns whether any setting was taken over.
    bool inherit(SceneRequest& request, Source& source,
                 std::shared_ptr<const LoadedModel>& next) const;
    Path input_for(const SceneRequest& request, const LoadedModel& loaded) const;
    std::shared_ptr<const LoadedModel> as_trained(const std::shared_ptr<const LoadedModel>& stored,
                                                  const Model* trained) const;
    /// `pass` names the network and the input. If `earlier` is of the same, it is the result.
    static PlainPass run_plain(PlainPass pass, const PlainPass& earlier);
    Network with_weights(const Network& plain, const WeightEdits& weights);
    void apply_edits(Scene& scene);
    void decode_output(Scene& scene) const;

    /// The last network with edited weights, and what it was made from.
    struct Edited {
        Network plain;
        WeightEdits weights;
        Network network;
    };

    int top_;
    Edited edited_;
    PlainPass plain_;
    PlainPass pinned_;
    std::shared_ptr<const LoadedModel> loaded_;
    std::optional<std::pair<Network, Distorter>> distorter_;
    Source source_;
    ModelSettings settings_;
    Edits edits_;
    int rereadings_ = 0;
};

}  // namespace convscope::app
