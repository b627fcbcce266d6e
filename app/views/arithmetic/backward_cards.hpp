// The parts of the backward side, in the order in which they are read.
#pragma once

#include "app/views/arithmetic/chain_rule.hpp"

namespace convscope::app {

/// With this many significant digits, and a true minus sign.
std::string format_precisely(double value, int digits = 4);

/// The true class, which a click changes; the probabilities; dL/dlogits; and the loss.
void draw_loss(Frame& frame, Rect area, const ChainRule& rule);
/// The gradient at each layer from the logits back to the filter.
void draw_way_back(Frame& frame, Rect area, const ChainRule& rule);
/// Returns the weight that the user chose, if any.
std::optional<int> draw_weight_picker(Frame& frame, Rect area, const ChainRule& rule);
/// dL/dy times x at each position, and the sum.
void draw_chain_rule(Frame& frame, Rect area, const ChainRule& rule);
/// w', and the change in the loss: as predicted, and as found if `loss_after` has arrived.
void draw_step(Ui& ui, Rect area, const WeightStep& step, double loss,
               std::optional<double> loss_after);

}  // namespace convscope::app
