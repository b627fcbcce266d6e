// Grad-CAM++ (Chattopadhay et al., 2018): a channel's weight is
// sum(ReLU(g) * g^2 / (2 g^2 + g^3 * sum(A) + 1e-6)).
#include <numeric>

#include "engine/explain/cam.hpp"

namespace convscope::methods {
namespace {

double weighted_positive_gradient(const CamChannel& channel) {
    const double total = std::reduce(channel.activation.begin(), channel.activation.end(), 0.0);
    double weight = 0;
    for (const double g : channel.gradient)
        weight += g <= 0 ? 0 : g * g * g / (2 * g * g + g * g * g * total + 1e-6);
    return weight;
}

}  // namespace

template <>
ExplainMethod describe<struct GradCamPlus>() {
    return {.name = "gradcam++",
            .title = "Grad-CAM++",
            .summary =
                "As Grad-CAM, from positive gradients alone. It covers more of an object, and "
                "tells classes apart less.",
            .variant_of = "gradcam",
            .target = TargetKind::ClassAtLayer,
            .start = [](const ExplainCall& call) {
                return cam_by_channel(call, weighted_positive_gradient);
            }};
}

}  // namespace convscope::methods
