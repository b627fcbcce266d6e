// Targets are the scalars that explanations differentiate or measure. A class's target is found by
// going back from the model's output.
#pragma once

#include "engine/graph/receptive_field.hpp"
#include "engine/model/model.hpp"

namespace convscope {

/// A weighted sum of one tensor's values, which is what a method explains.
struct Target {
    TensorId tensor = 0;
    int first = 0;
    Floats weights;  ///< From `first` on.
};

/// Whether the output is a map for each class, as in segmentation.
bool gives_class_maps(const Model& model);

/// Whether the model is a binary classifier with one logit: z for class 1, and -z for class 0.
bool gives_one_logit(const Model& model);

/// The output, or the scores of which it is the ArgMax.
TensorId scores_of(const Model& model);

/// Whether the output itself is a score or a probability for each class.
bool predicts_classes(const Model& model);

/// The number of classes that can be explained, which is zero for a detector's rows.
int explainable_classes(const Model& model);

/// The class's logit: its score before the softmax, sigmoid or last activation, and before any
/// later rescaling, rounding or reordering. A class's map is summed, with `region` as
/// a weight for each of its values if that is given.
Target logit_of(const Model& model, int class_index, std::span<const float> region = {});

/// The tensor with every class's logit, in the output's order.
TensorId logits_of(const Model& model);

/// Whether the output settles which class is the top one.
bool has_top_class(const Model& model);
/// The top class in one item's scores_of(model). In a segmentation, it wins the most pixels, of
/// those that overlap `content` on the input.
int top_class_in(const Model& model, std::span<const float> scores,
                 const std::optional<Field>& content = {});

/// The target that is one unit's value.
Target target_of(const Graph& graph, const Unit& unit);
/// The sum over one channel.
Target channel_target(const Graph& graph, TensorId tensor, int channel);
/// `values` is one item of the target's tensor.
float value_of(const Target& target, std::span<const float> values);
/// The unit at which the target starts.
Unit first_unit_of(const Graph& graph, const Target& target);

}  // namespace convscope
