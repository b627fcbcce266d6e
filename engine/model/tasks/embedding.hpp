// A picture's embedding, and its similarity to another's.
#pragma once

#include "engine/model/target.hpp"

namespace convscope {

/// The output if it is a vector; or else a pooled output, if the model has one.
TensorId embedding_tensor(const Model& model);

/// From one item of that tensor: a vector as it is, the class token of tokens, or else each
/// channel's mean.
Floats embedding_in(const Model& model, const Floats& values);

/// It is 0 where either is zero.
float cosine_similarity(std::span<const float> one, std::span<const float> other);

/// The cosine similarity to `other`, with the norm of the embedding in `values` held fixed.
Target similarity_target(const Model& model, const Floats& values, std::span<const float> other);

}  // namespace convscope
