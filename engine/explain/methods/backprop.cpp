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
float zero_of(const TensorInfo& tensor) {
    return tensor.quantisation ? tensor.quantisation->zero_point : 0;
}

/// Selvaraju et al., 2017: each map weighs as much as the mean of its gradient.
Tensor grad_cam(Workbench& bench, const Model& model, int class_index, TensorId layer) {
    const TensorInfo& info = model.graph->tensors[layer];
    const MapLayout layout = info.layout();
    const int plane = layout.plane();
    const Floats gradient = carry_back(bench, Rule::Gradient, logit_of(model, class_index), layer);
    const Floats maps = bench.values(layer);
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

class SinglePass final : public Job {
public:
    SinglePass(Lab& lab, Question question, Tensor input)
        : lab_(lab), question_(std::move(question)), input_(std::move(input)) {}

    bool advance() override {
        Workbench& bench = lab_.with_input(input_.values);
        if (question_.method == Method::GradCam) {
            if (!question_.class_index) question_.class_index = lab_.top_class();
            const int chosen = question_.class_index.value();
            const TensorId layer = gradcam_layer(lab_.model(), question_);
            answer_ = {.method = Method::GradCam,
                       .unit = Unit{layer},
                       .class_index = chosen,
                       .map = grad_cam(bench, lab_.model(), chosen, layer)};
            return false;
        }
        answer_ = choose_subject(lab_, question_, input_);
        if (question_.method == Method::Deconv && !answer_.class_index) {
            answer_.map = deconv(lab_, input_, answer_.unit.value());
            return false;
        }
        Rule rule = Rule::Gradient;
        if (question_.method == Method::Guided) rule = Rule::Guided;
        if (question_.method == Method::Deconv) rule = Rule::Deconv;
        answer_.map = {input_.shape, carry_back(bench, rule, target_of(lab_.model(), answer_))};
        return false;
    }

    const Answer& answer() const override { return answer_; }

private:
    Lab& lab_;
    Question question_;
    Tensor input_;
    Answer answer_;
};

}  // namespace

Answer choose_subject(Lab& lab, const Question& question, const Tensor& input) {
    lab.with_input(input.values);
    if (question.layer || (question.method == Method::Deconv && !question.class_index)) {
        return {.method = question.method, .unit = lab.strongest_unit(question)};
    }
    const int chosen = question.class_index ? *question.class_index : lab.top_class();
    return {.method = question.method,
            .unit = first_unit_of(lab.graph(), logit_of(lab.model(), chosen)),
            .class_index = chosen};
}

Unit first_unit_of(const Graph& graph, const Target& target) {
    const int plane = graph.tensors[target.tensor].layout().plane();
    return {target.tensor, target.first / plane, target.first % plane};
}

Target target_of(const Model& model, const Answer& answer) {
    if (answer.class_index) return logit_of(model, *answer.class_index);
    const auto [tensor, channel, position] = answer.unit.value();
    return {tensor, channel * model.graph->tensors[tensor].layout().plane() + position, {1}};
}

Floats carry_back(Workbench& bench, Rule rule, const Target& target, TensorId to) {
    const Graph& graph = *bench.plan().graph;
    if (const auto barrier = gradient_barrier(graph, target.tensor, to)) {
        throw InputError(fmt::format("no gradient passes {} ({}); occlusion needs none",
                                     graph.tensors[*barrier].name, graph.producer(*barrier)->type));
    }
    return bench.backward(rule, target.tensor, target.first, target.weights, to);
}

Tensor deconv(Lab& lab, const Tensor& input, const Unit& unit, float direction) {
    Workbench& bench = lab.with_input(input.values);
    const TensorInfo& info = lab.graph().tensors[unit.tensor];
    // A negative seed would come back as what lowers the unit, since each ReLU stops one sign.
    const float strength =
        std::abs(bench.channel(unit.tensor, unit.channel)[unit.position] - zero_of(info));
    const Target target{
        unit.tensor, unit.channel * info.layout().plane() + unit.position, {direction * strength}};
    return {input.shape, carry_back(bench, Rule::Deconv, target)};
}

std::unique_ptr<Job> start_single_pass(Lab& lab, const Question& question, const Tensor& input) {
    return std::make_unique<SinglePass>(lab, question, input);
}

}  // namespace convscope
