// The methods that take one pass back: deconv, gradient, guided and Grad-CAM.
#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/explain/methods.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope {
namespace {

/// What the tensor holds for a real value of zero.
float zero_of(const TensorDesc& tensor) {
    return tensor.quantisation ? tensor.quantisation->zero_point : 0;
}

/// Selvaraju et al., 2017: each map weighs as much as the mean of its gradient.
Tensor grad_cam(GradientPass& pass, const Model& model, int class_index, TensorId layer) {
    const TensorDesc& info = model.graph->tensors[layer];
    const MapLayout layout = info.layout();
    const int plane = layout.plane();
    const Floats gradient = carry_back(pass, Rule::Gradient, logit_of(model, class_index), layer);
    const Floats maps = pass.values(layer);
    const float zero = zero_of(info);
    Floats sum(plane, 0.0F);
    for (int first = 0; first < std::ssize(maps); first += plane) {
        const auto weight = static_cast<float>(
            std::reduce(&gradient[first], &gradient[first] + plane, 0.0) / plane);
        for (int i = 0; i < plane; ++i) sum[i] += weight * (maps[first + i] - zero);
    }
    if (std::ranges::all_of(sum, [](float value) { return value <= 0; }) &&
        std::ranges::min(sum) < 0) {
        throw InputError(fmt::format(
            "no place in {} speaks for class {}: its Grad-CAM is {:.3g} to {:.3g} before the ReLU",
            info.name, class_index, std::ranges::min(sum), std::ranges::max(sum)));
    }
    for (float& value : sum) value = kernels::rectify(value);
    return {{layout.height, layout.width}, sum};
}

class SinglePass final : public ExplainJob {
public:
    SinglePass(ExplainContext& context, ExplainRequest request, Tensor input)
        : context_(context), request_(std::move(request)), input_(std::move(input)) {}

    bool advance() override {
        GradientPass& pass = context_.with_input(input_.values);
        if (request_.method == Method::GradCam) {
            if (!request_.class_index) request_.class_index = context_.top_class();
            const int chosen = request_.class_index.value();
            const TensorId layer = gradcam_layer(context_.model(), request_);
            result_ = {.method = Method::GradCam,
                       .unit = Unit{layer},
                       .class_index = chosen,
                       .map = grad_cam(pass, context_.model(), chosen, layer)};
            return false;
        }
        result_ = choose_subject(context_, request_, input_);
        if (request_.method == Method::Deconv && !result_.class_index) {
            result_.map = deconv(context_, input_, result_.unit.value());
            return false;
        }
        Rule rule = Rule::Gradient;
        if (request_.method == Method::Guided) rule = Rule::Guided;
        if (request_.method == Method::Deconv) rule = Rule::Deconv;
        result_.map = {input_.shape, carry_back(pass, rule, target_of(context_.model(), result_))};
        return false;
    }

    const ExplainResult& result() const override { return result_; }

private:
    ExplainContext& context_;
    ExplainRequest request_;
    Tensor input_;
    ExplainResult result_;
};

}  // namespace

ExplainResult choose_subject(ExplainContext& context, const ExplainRequest& request,
                             const Tensor& input) {
    context.with_input(input.values);
    if (request.layer || (request.method == Method::Deconv && !request.class_index)) {
        return {.method = request.method, .unit = context.strongest_unit(request)};
    }
    const int chosen = request.class_index ? *request.class_index : context.top_class();
    return {.method = request.method,
            .unit = first_unit_of(context.graph(), logit_of(context.model(), chosen)),
            .class_index = chosen};
}

Unit first_unit_of(const Graph& graph, const Target& target) {
    const int plane = graph.tensors[target.tensor].layout().plane();
    return {target.tensor, target.first / plane, target.first % plane};
}

Target target_of(const Model& model, const ExplainResult& result) {
    if (result.class_index) return logit_of(model, *result.class_index);
    const auto [tensor, channel, position] = result.unit.value();
    return {tensor, channel * model.graph->tensors[tensor].layout().plane() + position, {1}};
}

Floats carry_back(GradientPass& pass, Rule rule, const Target& target, TensorId to) {
    const Graph& graph = *pass.plan().graph;
    if (const auto barrier = gradient_barrier(graph, target.tensor, to)) {
        throw InputError(fmt::format("no gradient passes {} ({}); occlusion needs none",
                                     graph.tensors[*barrier].name, graph.producer(*barrier)->type));
    }
    return pass.backward(rule, target.tensor, target.first, target.weights, to);
}

Tensor deconv(ExplainContext& context, const Tensor& input, const Unit& unit, float direction) {
    GradientPass& pass = context.with_input(input.values);
    const TensorDesc& info = context.graph().tensors[unit.tensor];
    // A negative seed would come back as what lowers the unit, since each ReLU stops one sign.
    const float strength =
        std::abs(pass.channel(unit.tensor, unit.channel)[unit.position] - zero_of(info));
    const Target target{
        unit.tensor, unit.channel * info.layout().plane() + unit.position, {direction * strength}};
    return {input.shape, carry_back(pass, Rule::Deconv, target)};
}

std::unique_ptr<ExplainJob> start_single_pass(ExplainContext& context,
                                              const ExplainRequest& request, const Tensor& input) {
    return std::make_unique<SinglePass>(context, request, input);
}

}  // namespace convscope
