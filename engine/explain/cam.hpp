// What the class activation maps share. A[c] is a layer's feature map, and g[c] the target's
// gradient at it.
#pragma once

#include "engine/explain/method.hpp"

namespace convscope {

/// One channel's values at every place.
struct CamChannel {
    std::span<const float> gradient;
    std::span<const float> activation;
};

/// The call's layer as [channel][place], with its zero at 0.
Floats activations_for_cam(const ExplainCall& call);

/// Rectifies a value for each place of the call's layer. Throws an InputError if all are negative.
std::unique_ptr<ExplainJob> finish_cam(const ExplainCall& call, Floats sum);

/// map = ReLU(sum over c of weight(channel c) * A[c])
std::unique_ptr<ExplainJob> cam_by_channel(const ExplainCall& call,
                                           double (*weight)(const CamChannel&));

/// map = ReLU(sum over c of weight(g[c]) * A[c]), with a weight for each place
std::unique_ptr<ExplainJob> cam_by_place(const ExplainCall& call, float (*weight)(float gradient));

}  // namespace convscope
