// What a model that says nothing most likely wants.
#pragma once

#include <map>
#include <string>

#include "engine/model/settings.hpp"

namespace convscope {

/// The name of a preset, and a channel order if the metadata gives one.
ModelSettings guess_preprocessing(const Graph& graph,
                                  const std::map<std::string, std::string>& metadata);

OutputKind guess_output_kind(const Graph& graph, TensorId output);

}  // namespace convscope
