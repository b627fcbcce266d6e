#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/model/card/settings.hpp"

namespace convscope {

/// The settings in force, with nothing left open.
struct ModelCard {
    std::string title;
    Preprocessing preprocessing;
    TensorId output_tensor = 0;
    OutputKind output = OutputKind::Logits;  ///< Never `Unstated`.
    /// The output's one value speaks for class 1 and against class 0.
    bool is_binary = false;
    bool is_embedding = false;
    Labels labels;
    std::optional<Path> labels_file;
    std::string training_data;
    std::string accuracy;
    std::string licence;
};

/// What nobody has stated about pictures. The card then holds stand-ins, which are good for timing
/// and for drawing a tensor, and for no result.
struct Unstated {
    std::optional<std::string> values;  ///< The cause, as a sentence for the user.
    bool fit = false;                   ///< For pictures of another size than the input's.
};

constexpr std::int64_t kMostTrainedParameters = 10'000'000;

struct Model {
    std::string name;  ///< As the user gave it: a built-in name, a name in the hub, or a path.
    Path file;
    std::shared_ptr<const Graph> graph;
    std::map<std::string, std::string> metadata;
    std::map<std::string, StoredLayer> stored_layers;
    /// The files as they were loaded, if the model is one that may be trained and written back.
    std::optional<OnnxFile> source;
    bool has_open_size = false;
    bool is_size_stated = false;
    bool has_default_fit = false;       ///< Nobody stated one.
    std::vector<std::string> left_out;  ///< The operators that a partial import stopped at.
    std::uint64_t fingerprint = 0;      ///< A hash of its files.
    ModelCard card;
    Unstated unstated;
    std::optional<std::string> unused_labels;  ///< Why a card's labels are not shown.
    std::optional<TensorId> imagenet_output;   ///< The samples have shown it to have those classes.

    const TensorDesc& input() const { return graph->tensors[Graph::kInput]; }
    TensorId output() const { return card.output_tensor; }
    /// The number of values in the output.
    int output_count() const { return static_cast<int>(graph->tensors[output()].count()); }
    int class_count() const { return card.is_binary ? 2 : output_count(); }
    PictureSize input_size() const { return {input().layout().width, input().layout().height}; }
    std::string label(int index) const;
    /// Weights that channels share count once.
    std::int64_t parameter_count() const;

    /// Throws an InputError that lists the names, if there is no such tensor.
    TensorId find_layer(const std::string& layer) const;

    /// Whether the input is one grey or RGB picture.
    bool takes_images() const { return input().is_picture(); }
    /// Whether the output is a score for each class, and not maps or an embedding.
    bool gives_classes() const;

    /// Settings that would give the same card. They leave open what is unstated.
    ModelSettings settings_in_force() const;

    /// What the user must be told: what was left out, an open size, and labels that are not used.
    std::vector<std::string> warnings() const;
};

/// The file of a built-in model, of a downloaded one, or `name` itself if it is a path.
Path locate_model(const std::string& name);

/// `given` outranks a card beside the model, which outranks the one within it, and that what
/// the model and its library say.
Model load_model(const std::string& name, const ModelSettings& given = {},
                 ImportOptions options = {});

/// The same graph under other settings, which must not ask for another size.
Model with_settings(Model model, const ModelSettings& given);

/// Writes `chosen` into the card beside the model, as that is now. What it says otherwise stays,
/// and `earlier` only fills its gaps.
void save_choices(const Model& model, const ModelSettings& chosen,
                  const ModelSettings& earlier = {});

/// For timing, where any preprocessing will do.
Model with_stand_ins(Model model);

/// "Centre crop, then torchvision", or the numbers if they are no preset's.
std::string describe(const Preprocessing& steps);

}  // namespace convscope
