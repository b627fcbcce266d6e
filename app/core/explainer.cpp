#include "app/core/explainer.hpp"

#include <chrono>

#include <fmt/core.h>

#include "engine/explain/channels/synthesis.hpp"
#include "engine/explain/method.hpp"

namespace convscope::app {

Explainer::Task::Slice Explainer::slices_for(const Key& key,
                                             const std::shared_ptr<const FedInput>& input) {
    using Clock = std::chrono::steady_clock;
    // Showing progress more often would take the cores from the job.
    static constexpr auto kShowEvery = std::chrono::milliseconds(120);
    struct Run {
        Key key;
        std::unique_ptr<ExplainJob> job;  // After the key, whose context it uses.
        Clock::time_point shown_at;
        Result result;
    };
    return [input, run = std::make_shared<Run>(key)](const TaskControl& control) -> Task::Step {
        ExplainContext& context = *run->key.context;
        if (!run->job) run->job = start_job(context, run->key.request, input->tensor());
        const bool has_more = run->job->advance();
        const bool is_stage = run->key.request.method->input == ExplainInput::Synthesised &&
                              Synthesis::kStages * run->job->progress() >=
                                  static_cast<double>(run->result.stages.size() + 1);
        if (has_more && !is_stage && Clock::now() - run->shown_at < kShowEvery)
            return {.has_more = true};
        run->shown_at = Clock::now();
        control.report_progress(run->job->progress());
        Figure figure = render_figure(context.model(), input->tensor(), run->job->result());
        if (const std::size_t changed = run->key.request.ablations.size(); changed > 0)
            figure.summary +=
                fmt::format("; {} channel{} changed", changed, changed > 1 ? "s" : "");
        if (!has_more) run->job.reset();  // A scan saves its cache as it ends.
        run->result.figure = std::make_shared<Figure>(std::move(figure));
        if (is_stage) run->result.stages.push_back(run->result.figure);
        return {run->result, has_more};
    };
}

void Explainer::update(std::optional<ExplainRequest> request) {
    const Scene& scene = *document_.scene();
    if (!request || scene.prompt) return task_.reset();
    request->ablations = scene.edits.ablations;
    const Key key{*request, document_.explain_context(),
                  request->method->input == ExplainInput::Given ? scene.fed : nullptr, restarts_};
    const std::optional<Key>& before = task_.key();
    if (key == before) return;
    const bool is_alike =
        before && before->context == key.context && before->request.method == request->method;
    // A moving cursor would otherwise cancel every request before it had anything to show.
    if (is_alike && is_running() && awaits_first_figure_) return;
    awaits_first_figure_ = true;
    task_.request(key, [&] { return slices_for(key, scene.fed); }, is_alike && refusal().empty());
}

}  // namespace convscope::app
