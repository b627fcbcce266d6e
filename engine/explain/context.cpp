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
Question with_subject(Lab& lab, Question question, const Tensor& input) {
    if (question.channel || question.class_index) return question;
    lab.with_input(input.values);
    if (question.method == Method::Maximize && !question.layer) {
        question.class_index = lab.top_class();
    } else {
        const Unit unit = lab.strongest_unit(question);
        question.layer = unit.tensor;
        question.channel = unit.channel;
    }
    return question;
}

}  // namespace

void Lab::ablate(const std::vector<Ablation>& ablations) {
    if (ablations != ablations_) forget_pass();
    ablations_ = ablations;
}

Workbench& Lab::with_input(const Floats& input) {
    if (!single_) {
        Plan plan = make_plan(model_.graph, device_, {.with_backward = true});
        if (plan.arena_floats > spare_floats(device_)) batched_.reset();
        single_ = std::make_unique<Workbench>(std::move(plan));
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

Workbench& Lab::for_batches(int largest, PlanOptions options) {
    const std::int64_t budget = device_ == DeviceKind::Cuda ? kGpuBatchFloats : kHostBatchFloats;
    options.batch = largest;
    if (!ablations_.empty()) options.keep.reset();
    if (!batched_ || options != batched_options_) {
        batched_.reset();
        if (single_ && single_->plan().arena_floats > spare_floats(device_)) {
            single_.reset();
            forget_pass();
        }
        batched_ = std::make_unique<Workbench>(make_fitting_plan(
            model_.graph, device_, options, options.with_backward ? budget / 2 : budget));
        batched_options_ = options;
    }
    batched_->ablate(ablations_);
    return *batched_;
}

int Lab::top_class() const {
    return top_class_in(model_, single_->values(scores_of(model_)));
}

Unit Lab::strongest_unit(const Question& question) const {
    const TensorId tensor = question.layer ? *question.layer : default_layer(model_);
    const int plane = graph().tensors[tensor].layout().plane();
    const int channel =
        question.channel ? *question.channel : place_of_largest(single_->values(tensor)) / plane;
    return {tensor, channel,
            question.position ? *question.position
                              : place_of_largest(single_->channel(tensor, channel))};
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

std::unique_ptr<Job> start_job(Lab& lab, const Question& question, const Tensor& input) {
    check_question(lab.model(), question);
    lab.ablate(question.ablations);
    switch (question.method) {
        case Method::Integrated: return start_integrated(lab, question, input);
        case Method::Occlusion: return start_occlusion(lab, question, input);
        case Method::Top9: return start_top9(lab, with_subject(lab, question, input));
        case Method::Maximize: return start_maximize(lab, with_subject(lab, question, input));
        case Method::Deconv:
        case Method::Gradient:
        case Method::Guided:
        case Method::GradCam: break;
    }
    return start_single_pass(lab, question, input);
}

}  // namespace convscope
