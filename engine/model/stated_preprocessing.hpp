// Preprocessing comes from what is stated or proven, and never from a guess.
#pragma once

#include "engine/model/model.hpp"

namespace convscope {

/// The size that the metadata or a library's files give. It needs no graph.
std::optional<PictureSize> size_stated_elsewhere(const Model& model);

/// Sets the card's preprocessing and `model.unstated`, from `stated` and, for its gaps, from the
/// model's metadata, its graph and its library's files.
void settle_preprocessing(Model& model, const ModelSettings& stated);

}  // namespace convscope
