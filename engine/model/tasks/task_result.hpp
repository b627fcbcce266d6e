// What a pass says, in the terms of the model's task.
#pragma once

#include "engine/model/tasks/detection.hpp"
#include "engine/model/tasks/embedding.hpp"
#include "engine/model/tasks/segmentation.hpp"
#include "engine/runtime/snapshot.hpp"

namespace convscope {

/// Only the fields of the model's task are filled.
struct TaskResult {
    Field content;                      ///< The input without a letterbox's border.
    std::vector<Detection> candidates;  ///< See detections_among.
    Segmentation mask;
    Floats embedding;
};

/// The tensors that a plan must keep for `decode`.
std::vector<TensorId> tensors_to_decode(const Model& model);

/// Reads one item of a snapshot, which must outlive the result.
ReadTensor reader_of(const Snapshot& snapshot, int item = 0);

/// `input` is what was fed. Throws an InputError if the output holds no result.
TaskResult decode(const Model& model, const Tensor& input, const ReadTensor& read,
                  float least_confidence);

/// The class that is explained by default: the top one, or the one that covers the most of the
/// picture. `scores` is one item of scores_of(model).
int leading_class(const Model& model, const Tensor& input, const Floats& scores);

}  // namespace convscope
