// What a model's output holds. It is decided once, when the model is loaded.
#pragma once

#include "engine/model/model.hpp"

namespace convscope {

/// The first output; or, if that is only an ArgMax, the scores that it is taken from.
TensorId default_output(const Graph& graph);

/// Sets the card's output kind, `is_binary` and `is_embedding`. Call settle_labels first.
void settle_output_kind(Model& model, OutputKind stated);

/// Whether one tensor is the other, value for value, before or after a softmax or the like.
bool have_same_classes(const Graph& graph, TensorId first, TensorId second);

}  // namespace convscope
