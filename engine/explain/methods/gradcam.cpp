// Grad-CAM (Selvaraju et al., 2017): a channel's weight is mean(g).
#include <numeric>

#include "engine/explain/cam.hpp"

namespace convscope::methods {
namespace {

double mean_gradient(const CamChannel& channel) {
    return std::reduce(channel.gradient.begin(), channel.gradient.end(), 0.0) /
           static_cast<double>(channel.gradient.size());
}

}  // namespace

template <>
ExplainMethod describe<struct GradCam>() {
    return {
        .name = "gradcam",
        .title = "Grad-CAM",
        .summary =
            "A heatmap of a layer's feature maps, each weighted by how much it raises the class.",
        .target = TargetKind::ClassAtLayer,
        .start = [](const ExplainCall& call) { return cam_by_channel(call, mean_gradient); }};
}

}  // namespace convscope::methods
