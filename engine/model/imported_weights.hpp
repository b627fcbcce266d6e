// The weight files of two older programs. docs/models.md gives their layouts.
#pragma once

#include "engine/model/model.hpp"

namespace convscope {

/// The built-in model with the folder's weights in place of its own: lw1.wei to lw4.wei for
/// lenet-simard, or layer1.txt to layer8.txt for zfnet.
Model with_imported_weights(Model model, const Path& folder);

/// The settings that replace the card's when those weights are used.
ModelSettings imported_settings(const Model& model, const Path& folder);

}  // namespace convscope
