#include "engine/explain/context.hpp"

#include <algorithm>
#include <cstring>

#include "engine/explain/methods.hpp"
#include "engine/model/predictions.hpp"
#include "engine/runtime/batching.hpp"

namespace convscope {
namespace {

// However much memory there is, a slice must stay short.
constexpr std::int64_t kGpuBatchFloats = 600 << 20;
constexpr std::int64_t kHostBatchFloats = 18 << 20;

int place_of_largest(const Floats& values) {
    ChannelStatistics statistics{};
    kernels::cpu::channel_statistics(values.data(), 1, static_cast<int>(values.size()),
                                     &statistics);
    return statistics.peak;
}

/// For the methods that are not about one input: `input` only settles what the question leaves
/// open.
ExplainRequest with_subject(ExplainContext& context, ExplainRequest request, const Tensor& input) {
    if (request.channel || request.class_index) return request;
    context.with_input(input.values);
    if (request.method == Method::Maximize && !request.layer) {
        request.class_index = context.top_class();
    } else {
        const Unit unit = context.strongest_unit(request);
        request.layer = unit.tensor;
        request.channel = unit.channel;
    }
    return request;
}

}  // namespace

void ExplainContext::ablate(const std::vector<Ablation>& ablations) {
    if (ablations != ablations_) forget_pass();
    ablations_ = ablations;
}

GradientPass& ExplainContext::with_input(const Floats& input) {
    if (!single_) {
        Plan plan = make_plan(model_.graph, device_, {.with_backward = true});
        if (plan.arena_floats > spare_floats(device_)) batched_.reset();
        single_ = std::make_unique<GradientPass>(std::move(plan));
    }
    if (input.size() != single_input_.size() ||
        std::memcmp(input.data(), single_input_.data(), input.size() * sizeof(float)) != 0) {
        forget_pass();  // In case the pass fails.
        single_->ablate(ablations_);
        single_->forward(input);
        single_input_ = input;
    }
    return *single_;
}

GradientPass& ExplainContext::for_batches(int largest, PlanOptions options) {
    const std::int64_t budget = device_ == DeviceKind::Cuda ? kGpuBatchFloats : kHostBatchFloats;
    options.batch = largest;
    if (!ablations_.empty()) options.keep.reset();
    if (!batched_ || options != batched_options_) {
        batched_.reset();
        if (single_ && single_->plan().arena_floats > spare_floats(device_)) {
            single_.reset();
            forget_pass();
        }
        batched_ = std::make_unique<GradientPass>(make_fitting_plan(
            model_.graph, device_, options, options.with_backward ? budget / 2 : budget));
        batched_options_ = options;
    }
    batched_->ablate(ablations_);
    return *batched_;
}

int ExplainContext::top_class() const {
    return top_class_in(model_, single_->values(scores_of(model_)));
}

Unit ExplainContext::strongest_unit(const ExplainRequest& request) const {
    const TensorId tensor = request.layer ? *request.layer : default_layer(model_);
    const int plane = graph().tensors[tensor].layout().plane();
    const int channel =
        request.channel ? *request.channel : place_of_largest(single_->values(tensor)) / plane;
    return {
        tensor, channel,
        request.position ? *request.position : place_of_largest(single_->channel(tensor, channel))};
}

int top_class_in(const Model& model, std::span<const float> scores) {
    if (predicts_classes(model)) return top_predictions(scores, model, 1).at(0).index;
    const MapLayout layout = model.graph->tensors[scores_of(model)].layout();
    const std::size_t plane = layout.plane();
    std::vector<int> wins(layout.channels);
    for (std::size_t i = 0; i < plane; ++i) {
        int winner = 0;
        for (int channel = 1; channel < layout.channels; ++channel) {
            if (scores[channel * plane + i] > scores[winner * plane + i]) winner = channel;
        }
        ++wins[winner];
    }
    return static_cast<int>(std::ranges::max_element(wins) - wins.begin());
}

std::unique_ptr<ExplainJob> start_job(ExplainContext& context, const ExplainRequest& request,
                                      const Tensor& input) {
    check_request(context.model(), request);
    context.ablate(request.ablations);
    switch (request.method) {
        case Method::Integrated: return start_integrated(context, request, input);
        case Method::Occlusion: return start_occlusion(context, request, input);
        case Method::Top9: return start_top9(context, with_subject(context, request, input));
        case Method::Maximize:
            return start_maximize(context, with_subject(context, request, input));
        case Method::Deconv:
        case Method::Gradient:
        case Method::Guided:
        case Method::GradCam: break;
    }
    return start_single_pass(context, request, input);
}

}  // namespace convscope
