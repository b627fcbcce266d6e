// Two models, and which of their layers stand for each other.
#pragma once

#include <functional>

#include "engine/model/model.hpp"
#include "engine/pairing/pairing.hpp"

namespace convscope {

/// Loads the model to compare `model` with. What its files leave unstated it takes from `model` if
/// they are alike, and otherwise from `given`, the user's settings for `model`.
Model load_other_model(const std::string& name, const Model& model, const ModelSettings& given,
                       bool is_partial = false);
Model load_other_model(const OnnxFile& source, const std::string& name, const Model& model,
                       const ModelSettings& given, ImportOptions options);

/// Whether one tensor serves as the input of both.
bool are_fed_alike(const Model& model, const Model& other);

struct LayerPair {
    Site ours;
    Site theirs;
    PairedBy by = PairedBy::Ends;
};

struct ModelPair {
    Model model;
    Model other;
    bool is_alike = false;
    std::vector<LayerPair> layers;  ///< In the running order of `model`.
    std::optional<int> output;      ///< The layer that pairs the two outputs.
    std::vector<TensorId> unpaired;

    const TensorDesc& ours(int layer) const {
        return model.graph->tensors[layers[layer].ours.named];
    }
    const TensorDesc& theirs(int layer) const {
        return other.graph->tensors[layers[layer].theirs.named];
    }
    /// The layer that holds this tensor of `model`.
    std::optional<int> layer_of(TensorId tensor) const;
    /// For a tensor with no partner, the next layer that has one.
    int layer_at_or_after(TensorId tensor) const;
    bool have_same_classes() const;

    /// A layer's own SNR below this is more than the models' precisions account for.
    double usual_min_snr() const;
};

/// `read_ours` and `read_theirs` give a tensor's values in one pass of each on the same input.
ModelPair pair_models(Model model, Model other, const std::function<Floats(TensorId)>& read_ours,
                      const std::function<Floats(TensorId)>& read_theirs);

}  // namespace convscope
