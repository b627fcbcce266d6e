#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/model/model.hpp"

namespace convscope {

struct Prediction {
    int index = 0;
    float probability = 0;  ///< The score itself, for a model that gives scores.
};

/// The `count` best classes of one item's output, best first; ties go to the lower index.
std::vector<Prediction> top_predictions(std::span<const float> output, OutputKind kind, int count);

/// One class's probability, or its score.
float confidence_in(std::span<const float> output, OutputKind kind, int index);

/// "41.2%", or the plain number for a score.
std::string format_confidence(const Prediction& prediction, OutputKind kind);

}  // namespace convscope
