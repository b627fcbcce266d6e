// The cross-entropy loss of one input, as training computes it, in double precision.
#pragma once

#include <span>
#include <vector>

#include "engine/model/model.hpp"

namespace convscope {

/// With a softmax, L = -ln p[true class]. With a sigmoid for each logit,
/// L = -sum(target ln p + (1 - target) ln(1 - p)). Either way dL/dlogit = p - target.
struct ClassLoss {
    struct Logit {
        int class_index = 0;
        double probability = 0;
        double target = 0;  ///< 1 for the true class, and otherwise 0.
        double gradient = 0;
    };

    bool is_softmax = true;
    double value = 0;
    std::vector<Logit> logits;
};

/// `values` are those of logits_of(model), which must predict classes.
ClassLoss class_loss(const Model& model, std::span<const float> values, int true_class);

}  // namespace convscope
