#include "engine/explain/cam.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/explain/backprop.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope {
namespace {

const TensorDesc& cam_tensor(const ExplainCall& call) {
    return call.context.graph().tensors[call.unit.tensor];
}

template <class AddChannel>
std::unique_ptr<ExplainJob> sum_over_channels(const ExplainCall& call, AddChannel add) {
    const TensorDesc& info = cam_tensor(call);
    const Floats gradient = info.as_maps(backpropagate(
        call.context.with_input(call.input.values), Rule::Gradient, call.target, call.unit.tensor));
    const Floats maps = activations_for_cam(call);
    Floats sum(info.layout().plane(), 0.0F);
    for (std::size_t first = 0; first < maps.size(); first += sum.size())
        add(CamChannel{std::span(gradient).subspan(first, sum.size()),
                       std::span(maps).subspan(first, sum.size())},
            sum);
    return finish_cam(call, std::move(sum));
}

}  // namespace

Floats activations_for_cam(const ExplainCall& call) {
    const TensorDesc& info = cam_tensor(call);
    Floats maps = info.as_maps(call.context.with_input(call.input.values).values(call.unit.tensor));
    if (const float zero = info.zero(); zero != 0) {
        for (float& value : maps) value -= zero;
    }
    return maps;
}

std::unique_ptr<ExplainJob> finish_cam(const ExplainCall& call, Floats sum) {
    const auto [low, high] = std::ranges::minmax(sum);
    if (low < 0 && std::ranges::all_of(sum, [](float value) { return value <= 0; })) {
        throw InputError(fmt::format(
            "no place in {} speaks for {}: its {} is {:.3g} to {:.3g} before the ReLU",
            cam_tensor(call).label(),
            call.subject ? call.subject->words : fmt::format("class {}", call.class_index.value()),
            call.request.method->title, low, high));
    }
    for (float& value : sum) value = kernels::rectify(value);
    const MapLayout layout = cam_tensor(call).layout();
    Shape shape{layout.height, layout.width};
    if (layout.depth > 1) shape.insert(shape.begin(), layout.depth);
    return finished(call.result({shape, std::move(sum)}, Heatmap{"Evidence"}));
}

std::unique_ptr<ExplainJob> cam_by_channel(const ExplainCall& call,
                                           double (*weight)(const CamChannel&)) {
    return sum_over_channels(call, [weight](const CamChannel& channel, Floats& sum) {
        const auto own = static_cast<float>(weight(channel));
        for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += own * channel.activation[i];
    });
}

std::unique_ptr<ExplainJob> cam_by_place(const ExplainCall& call, float (*weight)(float gradient)) {
    return sum_over_channels(call, [weight](const CamChannel& channel, Floats& sum) {
        for (std::size_t i = 0; i < sum.size(); ++i)
            sum[i] += weight(channel.gradient[i]) * channel.activation[i];
    });
}

}  // namespace convscope
