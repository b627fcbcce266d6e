// Which names a model's classes get.
#pragma once

#include "engine/model/model.hpp"

namespace convscope {

/// Uses the stated labels, or else the model's own, those in a file beside it, or ImageNet's if the
/// samples confirm them. Throws an InputError if labels that were asked for do not fit.
void settle_labels(Model& model, const ModelSettings& stated);

}  // namespace convscope
