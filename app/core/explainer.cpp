#include "app/core/explainer.hpp"

#include <atomic>
#include <chrono>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/explain/method.hpp"

namespace convscope::app {
namespace {

using Clock = std::chrono::steady_clock;

// Showing progress more often would take the cores from the job.
constexpr auto kShowEvery = std::chrono::milliseconds(120);

}  // namespace

/// Touched only on the worker's thread.
struct Explainer::Bench {
    std::optional<ExplainContext> context;
};

struct Explainer::Run {
    using Slice = std::pair<bool, std::shared_ptr<const Figure>>;

    ExplainRequest question;
    std::shared_ptr<const LoadedModel> loaded;
    DeviceKind device = DeviceKind::Cpu;
    std::shared_ptr<const FedInput> input;
    std::shared_ptr<Bench> bench;
    std::atomic<bool> is_dropped = false;
    std::unique_ptr<ExplainJob> job;
    Clock::time_point shown_at;

    /// One slice. Returns whether there are more, and a result if it is time to show one.
    Slice advance(Session& session) try {
        if (!bench->context) bench->context.emplace(loaded->model, device);
        if (!job) job = start_job(*bench->context, question, input->tensor());
        const bool has_more = job->advance();
        if (has_more && Clock::now() - shown_at < kShowEvery) return {true, nullptr};
        shown_at = Clock::now();
        Figure shown = render_figure(loaded->model, input->tensor(), job->result());
        if (const std::size_t changed = question.ablations.size(); changed > 0)
            shown.summary += fmt::format("; {} channel{} changed", changed, changed > 1 ? "s" : "");
        return {has_more, std::make_shared<Figure>(std::move(shown))};
    } catch (const std::exception& error) {
        session.pass_on_gpu_fault();
        return {false,
                std::make_shared<Figure>(Figure{.summary = error_line(error), .is_refusal = true})};
    }
};

Explainer::Explainer(Session& session) : session_(session) {}

void Explainer::want(std::optional<ExplainRequest> question) {
    const Scene& scene = *session_.scene();
    if (question) question->ablations = scene.edits.ablations;
    const bool has_new_network = scene.loaded != model_ || scene.device() != device_;
    const bool has_new_input =
        question && question->method->input == ExplainInput::Given && scene.fed != input_;
    if (question == question_ && !has_new_network && !has_new_input) return;
    if (has_new_network || !question || !question_ || question->method != question_->method)
        shown_.reset();
    if (has_new_network) bench_ = std::make_shared<Bench>();
    question_ = question;
    model_ = scene.loaded;
    device_ = scene.device();
    input_ = scene.fed;
    restart();
}

void Explainer::stop() {
    if (running_) running_->is_dropped = true;
    running_.reset();
}

void Explainer::restart() {
    stop();
    if (!question_) return;
    running_ = std::make_shared<Run>(*question_, model_, device_, input_, bench_);
    start(running_);
}

// The slices may outlive this object, so they reach it only through replies, which do not.
void Explainer::start(const std::shared_ptr<Run>& run) {
    session_.in_slices([this, run, &session = session_] {
        const auto [has_more, result] = run->is_dropped ? Run::Slice{} : run->advance(session);
        if (!has_more) run->job.reset();  // Here, since a scan then saves its cache.
        if (result)
            session.send([this, run, result, is_last = !has_more] { take(run, result, is_last); });
        return has_more;
    });
}

void Explainer::take(const std::shared_ptr<Run>& run, std::shared_ptr<const Figure> result,
                     bool is_last) {
    // A result that a newer question has overtaken is still shown, or a moving cursor would see
    // none.
    const bool is_overtaken =
        running_ && run->loaded == model_ && run->question.method == running_->question.method;
    if (run != running_ && !is_overtaken) return;
    shown_ = std::move(result);
    if (is_last && run == running_) running_.reset();
}

}  // namespace convscope::app
