#pragma once

#include "engine/model/model.hpp"

namespace convscope {

/// All that the model's card says, in a form that names no other file.
ModelSettings portable_settings(const Model& model);

/// Writes the model into one file, with the weights and the card that it has now. Throws an
/// InputError if a changed layer cannot be written, or if the model's own file is needed and is no
/// longer as it was loaded.
void save_model(const Model& model, const Path& file);

}  // namespace convscope
