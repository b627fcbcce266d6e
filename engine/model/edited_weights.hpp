#pragma once

#include "engine/graph/filters.hpp"
#include "engine/model/model.hpp"

namespace convscope {

/// The model with those weights changed. Its card no longer claims an accuracy.
Model with_edited_weights(Model model, const WeightEdits& edits);

}  // namespace convscope
