// The methods that take one pass back: deconv, gradient, guided and Grad-CAM.
#include <algorithm>
#include <numeric>

#include "engine/explain/methods.hpp"
#include "kernels/scalar.hpp"

namespace convscope {
namespace {

/// Selvaraju et al., 2017: each map weighs as much as the mean of its gradient.
Tensor grad_cam(Workbench& bench, const Unit& logit, TensorId layer) {
    const MapLayout layout = bench.plan().graph->tensors[layer].layout();
    const int plane = layout.plane();
    const Floats gradient = carry_back(bench, Rule::Gradient, logit, 1, layer);
    const Floats maps = bench.values(layer);
    Floats sum(plane, 0.0F);
    for (int first = 0; first < std::ssize(maps); first += plane) {
        const auto weight = static_cast<float>(
            std::reduce(&gradient[first], &gradient[first] + plane, 0.0) / plane);
        for (int i = 0; i < plane; ++i) sum[i] += weight * maps[first + i];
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
            const TensorId layer =
                question_.layer ? *question_.layer : last_conv_output(lab_.graph()).value();
            const int chosen = question_.class_index ? *question_.class_index : lab_.top_class();
            answer_ = {.method = Method::GradCam,
                       .unit = Unit{layer},
                       .class_index = chosen,
                       .map = grad_cam(bench, lab_.logit(chosen), layer)};
            return false;
        }
        answer_ = choose_subject(lab_, question_, input_);
        const Unit& unit = answer_.unit.value();
        const Rule rule = question_.method == Method::Guided ? Rule::Guided : Rule::Gradient;
        answer_.map = question_.method == Method::Deconv
                          ? deconv(lab_, input_, unit)
                          : Tensor{input_.shape, carry_back(bench, rule, unit, 1)};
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
    return {.method = question.method, .unit = lab.logit(chosen), .class_index = chosen};
}

Floats carry_back(Workbench& bench, Rule rule, const Unit& unit, float seed, TensorId to) {
    const int plane = bench.plan().graph->tensors[unit.tensor].layout().plane();
    return bench.backward(rule, unit.tensor, unit.channel * plane + unit.position, {&seed, 1}, to);
}

Tensor deconv(Lab& lab, const Tensor& input, const Unit& unit) {
    Workbench& bench = lab.with_input(input.values);
    const float activation = bench.channel(unit.tensor, unit.channel)[unit.position];
    return {input.shape, carry_back(bench, Rule::Deconv, unit, activation)};
}

std::unique_ptr<Job> start_single_pass(Lab& lab, const Question& question, const Tensor& input) {
    return std::make_unique<SinglePass>(lab, question, input);
}

}  // namespace convscope
