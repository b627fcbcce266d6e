#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/model/model.hpp"

// `output` is one item's values of the model's output tensor.
namespace convscope {

struct Prediction {
    int index = 0;
    float probability = 0;  ///< The score itself, for a model that gives scores.
};

/// The `count` best classes, best first; ties go to the lower index.
std::vector<Prediction> top_predictions(std::span<const float> output, const Model& model,
                                        int count);

/// One class's probability, or its score.
float confidence_in(std::span<const float> output, const Model& model, int index);

/// The cross-entropy, -ln(probability), if `index` is the true class. For a model that gives scores
/// it is how far that class's score lies below the best.
float loss_for(std::span<const float> output, const Model& model, int index);

/// Dequantises the output if it is quantised, and otherwise copies it.
std::vector<float> real_values(std::span<const float> output, const Model& model);

/// Returns why the output is no valid prediction, if it holds a NaN or would give one.
std::optional<std::string> output_fault(std::span<const float> output, const Model& model);

/// Formats a probability as "41.2%", and a score as a plain number.
std::string format_confidence(const Prediction& prediction, OutputKind kind);

}  // namespace convscope
