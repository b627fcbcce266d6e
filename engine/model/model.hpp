#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/image/preprocess.hpp"
#include "engine/onnx/importer.hpp"

namespace convscope {

enum class OutputKind : std::uint8_t {
    Logits,  ///< Softmax turns them into probabilities.
    Probabilities,
    Scores,  ///< Shown as they are.
};

/// What travels with a model in its ONNX metadata. docs/formats.md gives the format.
struct ModelCard {
    std::string title;
    Preprocessing preprocessing;
    OutputKind output = OutputKind::Logits;
    std::vector<std::string> labels;
    std::vector<std::string> class_ids;  ///< Other names for the classes, such as WordNet ids.
    std::string training_data;
    std::string accuracy;
    std::string licence;
    bool is_guess = false;  ///< The file had no card.
};

struct Model {
    std::string name;  ///< As the user gave it: a built-in name or a path.
    std::shared_ptr<const Graph> graph;
    ModelCard card;
    std::uint64_t fingerprint = 0;  ///< A hash of the file.

    const TensorInfo& input() const { return graph->tensors[Graph::kInput]; }
    TensorId output() const { return graph->outputs.front(); }
    int class_count() const { return static_cast<int>(graph->tensors[output()].count()); }
    std::string label(int index) const;

    /// Throws an InputError that lists the names, if there is no such tensor.
    TensorId find_layer(const std::string& layer) const;

    /// Whether the input is one grey or RGB picture, 1xCxHxW.
    bool takes_images() const;

    /// What the user must be told if the preprocessing is a guess; otherwise empty.
    std::string guess_notice() const;
};

Model load_model(const std::string& name, const ImportOptions& options = {});

}  // namespace convscope
