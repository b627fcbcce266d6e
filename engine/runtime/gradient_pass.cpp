#include "engine/runtime/gradient_pass.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/graph/rectifiers.hpp"
#include "engine/runtime/time_in_passes.hpp"
#include "kernels/common/sampled_gradients.hpp"

namespace convscope {

GradientPass::GradientPass(Plan plan) : bound_(std::move(plan)) {}

void GradientPass::forward(std::span<const float> inputs) {
    execution_.write(plan().offsets[Graph::kInput], inputs);
    forward();
}

void GradientPass::forward() {
    enqueue_forward();
    device().finish();
}

void GradientPass::enqueue_forward() {
    TimeInPasses::count_as_pass(device(), [this] { enqueue_untimed_forward(); });
}

void GradientPass::enqueue_untimed_forward() {
    unablated_.clear();
    if (ablations_.empty()) return execution_.enqueue_pass();
    device().finish();  // The host reads what it scales.
    unablated_ = run_ablated(plan(), execution_, ablations_);
}

float* GradientPass::gradient_of(TensorId tensor) {
    return execution_.data() + plan().gradient_shift + plan().offsets[tensor];
}

Floats GradientPass::values(TensorId tensor) const {
    Floats all(plan().count(tensor));
    execution_.read(plan().offsets[tensor], all);
    return all;
}

Floats GradientPass::channel(TensorId tensor, int channel) const {
    const TensorDesc& info = plan().graph->tensors[tensor];
    const std::int64_t plane = info.layout().plane();
    const ValueOrder order = info.order();
    Floats planes(plane * plan().batch);
    if (order.is_interleaved) {
        for (int item = 0; item < plan().batch; ++item) {
            execution_.read(
                plan().offsets[tensor] + item * info.count() + order.index_of(channel, 0),
                std::span(planes).subspan(item * plane, plane), static_cast<int>(plane),
                order.step());
        }
        return planes;
    }
    execution_.read(plan().offsets[tensor] + channel * plane, planes, plan().batch, info.count());
    return planes;
}

Floats GradientPass::backward(Rule rule, TensorId from, int first, std::span<const float> seed,
                              TensorId to) {
    const Graph& graph = *plan().graph;
    const Route route = route_back(plan(), rule, from, to);
    if (!route.arrives) {
        // NOLINTNEXTLINE(modernize-return-braced-init-list)
        if (to == Graph::kInput) return Floats(plan().count(to), 0.0F);
        throw InputError(fmt::format("{} does not depend on {}", graph.tensors[from].name,
                                     graph.tensors[to].name));
    }
    float* weights = seed_.room_for(device(), seed.size());
    device().write(weights, seed);
    TimeInPasses::count_as_pass(device(), [&] {
        enqueue_seed(from, first, {weights, seed.size()});
        enqueue_route(rule, route, to);
    });
    return device().read<float, Floats>(gradient_of(to), plan().count(to));
}

const float* GradientPass::enqueue_gradient(TensorId from,
                                            const std::function<void(float* gradient)>& seed) {
    const Route route = route_back(plan(), Rule::Gradient, from, Graph::kInput);
    if (!route.arrives) return nullptr;
    TimeInPasses::count_as_pass(device(), [&] {
        enqueue_untimed_forward();
        seed(gradient_of(from));
        enqueue_route(Rule::Gradient, route, Graph::kInput);
    });
    return gradient_of(Graph::kInput);
}

const float* GradientPass::enqueue_gradient(TensorId from, int first, std::span<const float> seed) {
    return enqueue_gradient(from, [&](float*) { enqueue_seed(from, first, seed); });
}

void GradientPass::enqueue_seed(TensorId from, int first, std::span<const float> on_device) {
    device().run_each(kernels::SeedTarget{static_cast<int>(plan().graph->tensors[from].count()),
                                          plan().batch, first, static_cast<int>(on_device.size()),
                                          on_device.data(), gradient_of(from)});
}

// An ablation is a multiplication, so it scales the gradient too. The ablated layer's backward
// kernel reads its own output, so the unablated values are restored while it runs.
void GradientPass::enqueue_route(Rule rule, const Route& route, TensorId to) {
    if (unablated_.empty()) return execution_.enqueue_steps(route.steps);
    device().finish();
    const auto scale_signal = [this](const Unablated& plane, TensorId at) {
        const std::int64_t place = plan().offsets[at] + plane.offset - plan().offsets[plane.tensor];
        scale_values(execution_, plan().gradient_shift + place, plane.order, plane.factor);
    };
    // The deconv rule skips the inner steps of a rectifier that is made of several operators.
    const std::vector<Rectifier> passed_over =
        rule == Rule::Deconv ? rectifiers_of(*plan().graph) : std::vector<Rectifier>{};
    const std::span steps(route.steps);
    int done = 0;
    std::vector<std::pair<std::int64_t, Floats>> put_aside;
    for (const Route::Stop& stop : route.stops) {
        const Rectifier* rectifier = rectifier_ending_at(passed_over, stop.tensor);
        for (const Unablated& plane : unablated_ | std::views::reverse) {
            if (plane.tensor != stop.tensor &&
                (rectifier == nullptr || std::ranges::count(rectifier->inner, plane.tensor) == 0))
                continue;
            if (stop.steps > done) execution_.run_steps(steps.subspan(done, stop.steps - done));
            done = stop.steps;
            scale_signal(plane, stop.tensor);
            Floats& ablated = put_aside.emplace_back(plane.offset, plane.values).second;
            execution_.read(plane.offset, ablated);
            execution_.write(plane.offset, plane.values);
        }
    }
    execution_.run_steps(steps.subspan(done));
    for (const auto& [offset, ablated] : put_aside | std::views::reverse)
        execution_.write(offset, ablated);
    for (const Unablated& plane : unablated_) {
        if (plane.tensor == Graph::kInput && to == Graph::kInput) scale_signal(plane, to);
    }
}

}  // namespace convscope
