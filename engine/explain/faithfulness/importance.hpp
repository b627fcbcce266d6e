// How much each pixel matters, by a method or by a baseline that does not know the model. Every map
// here is [height][width] at the input's size.
#pragma once

#include "engine/explain/result.hpp"

namespace convscope {

/// A heatmap is enlarged bilinearly, an attribution is summed over the colours, a gradient gives
/// its magnitude, and an occlusion how far the score falls.
Floats importance_of(const ExplainResult& result, const MapLayout& input);

Floats random_importance(const MapLayout& input);
/// The magnitude of the Sobel gradient of the channels' mean.
Floats edge_importance(const Floats& values, const MapLayout& input);

/// The pixels, most important first. Ties are broken at random, and not by their place.
std::vector<int> pixels_by_importance(const Floats& importance);

/// Spearman's, with tied values at their mean rank. It is 0 if either map is flat.
double rank_correlation(const Floats& one, const Floats& other);

}  // namespace convscope
