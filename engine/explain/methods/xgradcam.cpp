// XGrad-CAM (Fu et al., 2020): a channel's weight is sum(g * A) / sum(A).
#include <numeric>

#include "engine/explain/cam.hpp"

namespace convscope::methods {
namespace {

double gradient_by_activation(const CamChannel& channel) {
    const auto& [g, a] = channel;
    return std::inner_product(g.begin(), g.end(), a.begin(), 0.0) /
           (std::reduce(a.begin(), a.end(), 0.0) + 1e-7);
}

}  // namespace

template <>
ExplainMethod describe<struct XGradCam>() {
    return {.name = "xgradcam",
            .title = "XGrad-CAM",
            .summary = "As Grad-CAM, but a gradient counts most where its map is active.",
            .variant_of = "gradcam",
            .target = TargetKind::ClassAtLayer,
            .start = [](const ExplainCall& call) {
                return cam_by_channel(call, gradient_by_activation);
            }};
}

}  // namespace convscope::methods
