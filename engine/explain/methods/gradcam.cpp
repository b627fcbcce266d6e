// Grad-CAM (Selvaraju et al., 2017), for feature maps A[c] of shape [height, width]:
// map = ReLU(sum over c of mean(d target / d A[c]) * A[c])
#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/explain/backprop.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope::methods {
namespace {

std::unique_ptr<ExplainJob> start_gradcam(const ExplainCall& call) {
    GradientPass& pass = call.context.with_input(call.input.values);
    const TensorId layer = call.unit.tensor;
    const TensorDesc& info = call.context.graph().tensors[layer];
    const MapLayout layout = info.layout();
    const int plane = layout.plane();
    const Floats gradient = info.as_maps(backpropagate(pass, Rule::Gradient, call.target, layer));
    const Floats maps = info.as_maps(pass.values(layer));
    const float zero = info.zero();
    Floats sum(plane, 0.0F);
    for (int first = 0; first < std::ssize(maps); first += plane) {
        const auto weight = static_cast<float>(
            std::reduce(&gradient[first], &gradient[first] + plane, 0.0) / plane);
        for (int i = 0; i < plane; ++i) sum[i] += weight * (maps[first + i] - zero);
    }
    if (std::ranges::all_of(sum, [](float value) { return value <= 0; }) &&
        std::ranges::min(sum) < 0) {
        throw InputError(fmt::format(
            "no place in {} speaks for {}: its Grad-CAM is {:.3g} to {:.3g} before the ReLU",
            info.label(),
            call.subject ? call.subject->words : fmt::format("class {}", call.class_index.value()),
            std::ranges::min(sum), std::ranges::max(sum)));
    }
    for (float& value : sum) value = kernels::rectify(value);
    Shape shape{layout.height, layout.width};
    if (layout.depth > 1) shape.insert(shape.begin(), layout.depth);
    return finished(call.result({shape, sum}, Heatmap{"Evidence"}));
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
        .start = start_gradcam};
}

}  // namespace convscope::methods
