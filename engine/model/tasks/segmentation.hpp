// Decodes a segmenter's scores into a mask.
#pragma once

#include "engine/graph/receptive_field.hpp"
#include "engine/image/boxes.hpp"
#include "engine/model/target.hpp"

namespace convscope {

struct ClassShare {
    int index = 0;
    double share = 0;       ///< Of the pixels.
    double confidence = 0;  ///< The mean probability over its own pixels.
};

/// It has the size of the input, whose pixels or voxels it labels.
struct Segmentation {
    MapLayout layout;
    std::vector<std::uint16_t> classes;
    Floats confidence;                 ///< The winning class's probability.
    std::vector<ClassShare> segments;  ///< Those with any pixels, the largest first.
};

/// `scores` is one item of scores_of(model). Coarser scores are enlarged bilinearly first. A single
/// channel is the score of class 1. Shares count the pixels of `content`, in every slice.
Segmentation segment(const Model& model, Floats scores, const Field& content);

/// For each value of a class's map, 1 if it lies within any of the boxes on the input.
Floats region_on_scores(const Model& model, std::span<const Box> region);

}  // namespace convscope
