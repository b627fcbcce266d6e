// Backpropagation for the weights of one filter, with every term of the chain rule kept:
//   dL/dw = sum(positions p) dL/dy[p] * x[p]
// where y is the filter's output, and x[p] is the input that w multiplies at p.
#pragma once

#include "engine/arithmetic/class_loss.hpp"
#include "engine/graph/filters.hpp"
#include "engine/runtime/gradient_pass.hpp"

namespace convscope {

/// dL/d(a tensor on the way from the logits back to the filter)
struct GradientStop {
    TensorId tensor = 0;
    int channel = 0;  ///< Of maps only one is kept: the filter's own, or else the steepest.
    Floats values;
    int left_out = 0;  ///< The layers between this stop and the one before.
};

struct FilterGradient {
    TensorId layer = 0;
    int channel = 0;
    int true_class = 0;
    ClassLoss loss;
    std::vector<GradientStop> way_back;  ///< From the logits to the layer.
    Floats output_gradient;              ///< dL/dy, for each position.
    Floats weights;                      ///< In the order of WeightId::index.
    std::vector<double> gradients;       ///< dL/dw, for each of them.

    /// A dense layer is a 1x1 convolution over one position.
    kernels::ConvProblem conv;
    Floats input;

    /// x for each position; 0 where the weight lies over the padding.
    Floats inputs_met_by(int weight) const;
    /// The weight with the largest gradient.
    int steepest_weight() const;
};

/// Why the weights behind `tensor` have no gradient to show, as a sentence; none if they have one.
std::optional<std::string> gradient_obstacle(const Model& model, TensorId tensor);

/// One input's forward pass, which has been run with backward steps and with these ablations.
struct LossPass {
    const Model& model;
    GradientPass& pass;
    std::span<const Ablation> ablations;
};

/// For the filter behind a channel of `tensor`. Throws an InputError if there is an obstacle.
FilterGradient filter_gradient(const LossPass& run, TensorId tensor, int channel, int true_class);

/// One step of gradient descent on one weight: w' = w - rate * dL/dw.
struct WeightStep {
    float before = 0;
    double gradient = 0;
    double rate = 0;

    float after() const { return static_cast<float>(before - rate * gradient); }
    /// To first order: dL/dw * (w' - w).
    double predicted_change() const { return -rate * gradient * gradient; }
};

/// The loss if that one weight had this value. It runs the later layers again, so the pass no
/// longer holds its input's values afterwards.
double loss_with_weight(const LossPass& run, const FilterGradient& filter, int weight, float value);

}  // namespace convscope
