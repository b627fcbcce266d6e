#include "app/views/arithmetic/gradient_tasks.hpp"

#include <bit>

namespace convscope::app {

LossPass GradientTasks::Pass::run() const {
    context->ablate(ablations);
    return {context->model(), context->with_input(input->tensor().values), ablations};
}

void GradientTasks::request_gradient(TensorId layer, int channel, int true_class) {
    const Scene& scene = *document_.scene();
    const GradientKey key{{document_.explain_context(), scene.fed, scene.edits.ablations},
                          layer,
                          channel,
                          true_class};
    const bool is_alike = gradient_.key() && gradient_.key()->layer == layer;
    // A drawing or a video would otherwise cancel every request before it had anything to show.
    if (is_alike && is_running()) return;
    auto slice = [key](const TaskControl& /*control*/) -> GradientTask::Step {
        return {std::make_shared<FilterGradient>(
            filter_gradient(key.pass.run(), key.layer, key.channel, key.true_class))};
    };
    gradient_.request(
        key, [&slice] { return std::move(slice); }, is_alike && gradient_.error().empty());
}

GradientTasks::TrialKey GradientTasks::trial_key(int weight, float value) const {
    return {gradient(), weight, std::bit_cast<std::uint32_t>(value)};
}

void GradientTasks::request_trial(int weight, float value) {
    if (gradient_.is_running() || !gradient() || !gradient_.error().empty()) return;
    auto slice = [pass = gradient_.key()->pass, filter = gradient(), weight,
                  value](const TaskControl& /*control*/) -> TrialTask::Step {
        const LossPass run = pass.run();
        pass.context->forget_pass();  // The trial overwrites it.
        return {loss_with_weight(run, *filter, weight, value)};
    };
    trial_.request(trial_key(weight, value), [&slice] { return std::move(slice); });
}

std::optional<double> GradientTasks::loss_with(int weight, float value) const {
    return trial_.key() == trial_key(weight, value) ? trial_.result() : std::nullopt;
}

void GradientTasks::reset() {
    gradient_.reset();
    trial_.reset();
}

}  // namespace convscope::app
