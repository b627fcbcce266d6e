// What one checkpoint of a network passes on to the next.
#pragma once

#include "engine/model/model.hpp"

namespace convscope {

/// Whether the two have the same layers under the same names, as checkpoints of one network do. The
/// size of the input and the number of classes may differ.
bool is_same_architecture(const Graph& one, const Graph& other);

/// The preprocessing and the output that `next` takes over from `before`, another checkpoint that
/// the user gave the settings `given`. What the files of `next` state outranks them, unless those
/// of `before` stated the same.
ModelSettings inherited_settings(const Model& before, const ModelSettings& given,
                                 const Model& next);

/// The same for the labels, once `next` has those settings.
ModelSettings inherited_labels(const Model& before, const ModelSettings& given, const Model& next);

}  // namespace convscope
