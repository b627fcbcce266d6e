#pragma once

#include "engine/model/model.hpp"

namespace convscope {

/// Writes the model as it was loaded into one file, with the weights and the card that it has now.
void save_trained(const Model& model, const Path& file);

/// For the card: "99.12% on 10000 test examples".
std::string accuracy_phrase(double accuracy, std::size_t examples);

}  // namespace convscope
