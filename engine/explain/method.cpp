#include "engine/explain/method.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/explain/task_targets.hpp"
#include "engine/graph/last_maps.hpp"
#include "engine/model/tasks/task_result.hpp"

namespace convscope {
namespace {

int place_of_largest(const Floats& values) {
    ChannelStatistics statistics{};
    kernels::cpu::channel_statistics(values.data(), 1, static_cast<int>(values.size()),
                                     &statistics);
    return statistics.peak;
}

/// The request's channel and position in `tensor`. Those that it omits are the most active ones.
Unit strongest_unit(const ExplainCall& call, TensorId tensor) {
    const ExplainRequest& request = call.request;
    const GradientPass& pass = call.context.with_input(call.input.values);
    const TensorDesc& info = call.context.graph().tensors[tensor];
    const int channel = request.channel ? *request.channel
                                        : place_of_largest(info.as_maps(pass.values(tensor))) /
                                              info.layout().plane();
    return {tensor, channel,
            request.position ? *request.position : place_of_largest(pass.channel(tensor, channel))};
}

/// Makes the target the class's logit minus the other's.
void contrast_with(ExplainCall& call, int other_class) {
    const Model& model = call.context.model();
    const int own_class = call.class_index.value();
    const Target& own = call.target;
    const std::vector<Box>& region = call.request.task.region;
    const Target other =
        logit_of(model, other_class, region.empty() ? Floats{} : region_on_scores(model, region));
    if (other_class == own_class)
        throw InputError(fmt::format("{} is the class that is explained; contrast it with another",
                                     model.label(own_class)));
    if (other.tensor != own.tensor)
        throw InputError(fmt::format("the logits of {} and {} come from separate layers",
                                     model.label(own_class), model.label(other_class)));
    const auto end_of = [](const Target& target) {
        return target.first + std::ssize(target.weights);
    };
    Target both{own.tensor, std::min(own.first, other.first)};
    both.weights.assign(std::max(end_of(own), end_of(other)) - both.first, 0.0F);
    for (int i = 0; i < std::ssize(own.weights); ++i)
        both.weights[own.first - both.first + i] += own.weights[i];
    for (int i = 0; i < std::ssize(other.weights); ++i)
        both.weights[other.first - both.first + i] -= other.weights[i];
    call.target = std::move(both);
    call.subject = {
        fmt::format("{} rather than {}{}", model.label(own_class), model.label(other_class),
                    region.empty() ? "" : ", in the painted region"),
        region};
}

/// Returns the layer that a CAM should weigh, if that depends on the target.
std::optional<TensorId> choose_class(ExplainCall& call) {
    const Model& model = call.context.model();
    std::optional<TensorId> maps;
    if (model.detector || call.request.task.is_set()) {
        maps = aim_at_task(call);
    } else {
        call.class_index = call.request.class_index;
        if (!call.class_index)
            call.class_index =
                leading_class(model, call.input,
                              call.context.with_input(call.input.values).values(scores_of(model)));
        call.target = logit_of(model, *call.class_index);
    }
    call.unit = first_unit_of(*model.graph, call.target);
    if (call.request.versus) contrast_with(call, *call.request.versus);
    return maps;
}

/// The channel is only shown beside the class, so a model with no default layer is not refused.
TensorId layer_beside_class(const Model& model) {
    const LastMaps last = last_maps_before(*model.graph, scores_of(model));
    return last.tokens || last.layers.empty() ? logits_of(model) : last.layers.back();
}

void choose_target(ExplainCall& call) {
    const Model& model = call.context.model();
    const ExplainRequest& request = call.request;
    const ExplainMethod& method = *request.method;
    if (method.target == TargetKind::None) return;
    if (method.target == TargetKind::ClassAndChannel) {
        const Unit unit =
            strongest_unit(call, request.layer ? *request.layer : layer_beside_class(model));
        call.target = channel_target(*model.graph, unit.tensor, unit.channel);
        if (request.aims_at_output() || model.detector || has_top_class(model)) choose_class(call);
        call.unit = unit;
    } else if (method.target == TargetKind::ClassAtLayer) {
        const std::optional<TensorId> maps = choose_class(call);
        ExplainRequest aimed = request;
        aimed.class_index = call.class_index;
        if (!aimed.layer) aimed.layer = maps;
        if (!aimed.layer && model.detector)
            throw InputError("no maps feed this box alone; name a layer with --layer");
        call.unit = {cam_layer(model, aimed)};
    } else if (request.aims_at_output() || (!request.layer && method.prefers_class())) {
        choose_class(call);
    } else {
        const TensorId layer = request.layer ? *request.layer : default_layer(model);
        if (method.takes_position()) {
            call.unit = strongest_unit(call, layer);
            call.target = target_of(*model.graph, call.unit);
            return;
        }
        call.unit = {layer,
                     request.channel ? *request.channel : strongest_unit(call, layer).channel};
        call.target = channel_target(*model.graph, layer, call.unit.channel);
    }
}

}  // namespace

int MethodOption::value_named(std::string_view given) const {
    const auto found = std::ranges::find(names, given);
    if (found != names.end()) return static_cast<int>(found - names.begin()) + 1;
    throw InputError(names.empty() ? fmt::format("{} is a number, and not '{}'", name, given)
                                   : fmt::format("{} is one of {}, and not '{}'", name,
                                                 fmt::join(names, ", "), given));
}

int MethodOption::value_in(const ExplainRequest& request, const Model& model) const {
    const auto given = request.options.find(std::string(name));
    return given == request.options.end() ? default_for(model) : given->second;
}

ExplainResult run_to_end(std::unique_ptr<ExplainJob> job,
                         const std::function<void(double)>& report) {
    while (job->advance()) report(job->progress());
    return std::move(job->result());
}

std::unique_ptr<ExplainJob> start_job(ExplainContext& context, const ExplainRequest& request,
                                      const Tensor& input) {
    check_request(context.model(), request);
    context.ablate(request.ablations);
    ExplainCall call{context, request, input};
    choose_target(call);
    return request.method->start(call);
}

}  // namespace convscope
