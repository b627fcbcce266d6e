#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/model/card/settings.hpp"

namespace convscope {

/// The model's settings once all their sources have been merged.
struct ModelCard {
    std::string title;
    Preprocessing preprocessing;
    TensorId output_tensor = 0;
    OutputKind output = OutputKind::Logits;  ///< Never `Unstated`.
    /// The output is a single logit or probability for class 1, as in binary classification.
    bool is_binary = false;
    bool is_embedding = false;
    Labels labels;
    std::optional<Path> labels_file;
    std::string training_data;
    std::string accuracy;
    std::string licence;
};

/// The preprocessing that no source has stated. The card then holds placeholders, which serve for
/// timing and for drawing a tensor, but never for a result.
struct Unstated {
    std::optional<std::string> values;  ///< The cause, as a sentence for the user.
    bool fit = false;                   ///< For pictures of another size than the input's.
};

struct Detector {
    Head head = Head::Boxes;
    int classes = 0;              ///< Zero if the output does not say.
    TensorId boxes = 0;           ///< DETR's second output.
    bool has_background = false;  ///< DETR's last logit stands for no object, under a softmax.
    bool is_raw = false;          ///< YOLOX's boxes are still relative to their cells.
};

constexpr std::int64_t kMostTrainedParameters = 10'000'000;

struct Model {
    std::string name;  ///< As the user gave it: a built-in name, a name in the hub, or a path.
    Path file;
    bool is_in_memory = false;  ///< `file` is only a name, and nothing lies beside it.
    std::shared_ptr<const Graph> graph;
    std::map<std::string, std::string> metadata;
    std::map<std::string, StoredLayer> stored_layers;
    /// The files as they were loaded, if the model is one that may be trained and written back.
    std::optional<OnnxFile> source;
    bool has_open_size = false;
    bool is_size_stated = false;
    bool has_default_fit = false;        ///< Nobody stated one.
    std::vector<std::string> left_out;   ///< The operators that a partial import stopped at.
    std::uint64_t fingerprint = 0;       ///< A hash of its files and of changes to its weights.
    std::uint64_t file_fingerprint = 0;  ///< Of `file` alone.
    std::vector<HeldInput> held;         ///< Its other inputs.
    ModelCard card;
    Task task = Task::Unknown;
    bool is_task_stated = false;
    std::optional<Detector> detector;
    Unstated unstated;
    std::optional<std::string> unused_labels;  ///< Why a card's labels are not shown.
    std::optional<TensorId> imagenet_output;   ///< The output confirmed to be ImageNet's.

    const TensorDesc& input() const { return graph->tensors[Graph::kInput]; }
    TensorId output() const { return card.output_tensor; }
    /// The number of values in the output.
    int output_count() const { return static_cast<int>(graph->tensors[output()].count()); }
    /// Of a classifier, a detector or a segmenter; otherwise the output's values.
    int class_count() const;
    PictureSize input_size() const { return {input().layout().width, input().layout().height}; }
    std::string label(int index) const;
    /// Counts the parameters. Weights that are shared between channels count once.
    std::int64_t parameter_count() const;

    /// Throws an InputError that lists the names, if there is no such tensor.
    TensorId find_layer(const std::string& layer) const;

    /// Whether the input is one grey or RGB picture.
    bool takes_images() const { return input().is_picture(); }
    /// Whether the output is a score for each class, and not maps or an embedding.
    bool gives_classes() const;

    /// Whether its classes can have labels: it classifies, detects or segments.
    bool has_classes() const { return gives_classes() || detector || task == Task::Segment; }
    /// Whether the model's real output is in the graph's tail, and `output()` only stands in.
    bool ends_in_tail() const;

    /// The card in the file beside it. Empty if there is none.
    ModelSettings card_beside() const;
    /// Settings that would reproduce this card. Whatever is unstated is left unset.
    ModelSettings settings_in_force() const;

    /// What the user must be told: what was left out, an open size, and labels that are not used.
    std::vector<std::string> warnings() const;
};

/// The file of a built-in model, of a downloaded one, or `name` itself if it is a path.
Path locate_model(const std::string& name);

/// Loads a model. Settings come, by priority, from `given`, a card beside the model, the card
/// within it, and then the model's metadata and its library's files.
Model load_model(const std::string& name, const ModelSettings& given = {},
                 ImportOptions options = {});
/// The same for a file that has been read, or a model in memory.
Model load_model(const OnnxFile& source, const std::string& name, const ModelSettings& given = {},
                 ImportOptions options = {});

/// Returns the same graph with other settings, which must not ask for another input size.
Model with_settings(Model model, const ModelSettings& given);

/// Writes `chosen` into the card beside the model. The card's other settings stay, and `earlier`
/// only fills its gaps.
void save_choices(const Model& model, const ModelSettings& chosen,
                  const ModelSettings& earlier = {});

/// Accepts placeholders for unstated preprocessing. This is for timing, where any will do.
Model with_stand_ins(Model model);

/// Describes preprocessing as "Centre crop, then torchvision", or by its numbers if not a preset.
std::string describe(const Preprocessing& steps);

}  // namespace convscope
