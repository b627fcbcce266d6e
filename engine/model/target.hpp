// Targets: the scalars that explanations differentiate or watch. A class's is found by going back
// from the model's output.
#pragma once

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

/// Whether one value stands for class 1, and its opposite for class 0.
bool gives_one_logit(const Model& model);

/// The output, or the scores of which it is the ArgMax.
TensorId scores_of(const Model& model);

/// Whether the output itself is a score or a probability for each class.
bool predicts_classes(const Model& model);

/// How many classes can be explained. None in a detector's rows.
int explainable_classes(const Model& model);

/// The class's score before the softmax, the sigmoid or a last activation, whatever rescales,
/// rounds or rearranges it afterwards. A map is summed.
Target logit_of(const Model& model, int class_index);

/// The tensor with every class's logit, in the output's order.
TensorId logits_of(const Model& model);

/// Whether the output settles which class is the top one.
bool has_top_class(const Model& model);
/// The top class for one item's values of scores_of(model). Of maps, it wins the most pixels.
int top_class_in(const Model& model, std::span<const float> scores);

/// One value.
Target target_of(const Graph& graph, const Unit& unit);
/// The sum over one channel.
Target channel_target(const Graph& graph, TensorId tensor, int channel);
/// The unit at which the target starts.
Unit first_unit_of(const Graph& graph, const Target& target);

}  // namespace convscope
