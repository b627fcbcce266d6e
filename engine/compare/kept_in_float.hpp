// A quantised model with some of its layers in float, to see what quantising them costs.
#pragma once

#include <set>

#include "engine/compare/model_pair.hpp"

namespace convscope {

/// Whether the layer is quantised in the other model alone.
bool can_keep_in_float(const ModelPair& pair, int layer);

/// The other model, in which those layers have the first model's weights, and quantisers that are
/// too fine and too wide to matter. Its tensors are the same.
Model keep_in_float(const ModelPair& pair, const std::set<int>& layers);

}  // namespace convscope
