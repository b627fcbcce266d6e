#include "engine/runtime/gradient_pass.hpp"

#include <algorithm>
#include <chrono>
#include <ranges>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/graph/rectifiers.hpp"

namespace convscope {
namespace {

thread_local std::chrono::duration<double> time_in_passes{};

/// What was enqueued before is not counted.
template <class Work>
void time_as_pass(const Device& device, Work work) {
    device.finish();
    const auto start = std::chrono::steady_clock::now();
    work();
    time_in_passes += std::chrono::steady_clock::now() - start;
}

}  // namespace

double GradientPass::seconds_so_far() {
    return time_in_passes.count();
}

GradientPass::GradientPass(Plan plan) : bound_(std::move(plan)) {}

void GradientPass::forward(std::span<const float> inputs) {
    execution_.write(plan().offsets[Graph::kInput], inputs);
    forward();
}

void GradientPass::forward() {
    unablated_.clear();
    time_as_pass(bound_.device(), [this] {
        if (ablations_.empty()) {
            execution_.run(1);
        } else {
            unablated_ = run_ablated(plan(), execution_, ablations_);
        }
    });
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
    if (!backward_in_place(rule, from, first, seed, to))
        return Floats(plan().count(to), 0.0F);  // NOLINT(modernize-return-braced-init-list)
    Floats gradient(plan().count(to));
    execution_.read(plan().gradient_shift + plan().offsets[to], gradient);
    return gradient;
}

const float* GradientPass::backward_in_place(Rule rule, TensorId from, int first,
                                             std::span<const float> seed, TensorId to) {
    const Graph& graph = *plan().graph;
    const std::int64_t start = plan().gradient_shift + plan().offsets[from];
    const std::int64_t each = graph.tensors[from].count();
    // Each write waits for the device, so the seeds of a small tensor go in one.
    constexpr std::int64_t kSmallTensor = 1 << 14;
    if (each <= kSmallTensor) {
        Floats seeds(plan().count(from), 0.0F);
        for (int item = 0; item < plan().batch; ++item)
            std::ranges::copy(seed, seeds.begin() + item * each + first);
        execution_.write(start, seeds);
    } else {
        execution_.clear(start, plan().count(from));
        for (int item = 0; item < plan().batch; ++item)
            execution_.write(start + item * each + first, seed);
    }
    return backward_from_arena(rule, from, to);
}

const float* GradientPass::backward_from_arena(Rule rule, TensorId from, TensorId to) {
    const Graph& graph = *plan().graph;
    const Route route = route_back(plan(), rule, from, to);
    if (!route.arrives) {
        if (to == Graph::kInput) return nullptr;
        throw InputError(fmt::format("{} does not depend on {}", graph.tensors[from].name,
                                     graph.tensors[to].name));
    }

    time_as_pass(bound_.device(), [&] { run_back(rule, route, to); });
    return execution_.data() + plan().gradient_shift + plan().offsets[to];
}

// An ablation is a multiplication, so it scales the gradient too. The ablated layer's backward
// kernel reads its own output, so the unablated values are restored while it runs.
void GradientPass::run_back(Rule rule, const Route& route, TensorId to) {
    if (unablated_.empty()) return execution_.run_steps(route.steps);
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
